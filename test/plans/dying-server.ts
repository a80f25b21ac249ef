import type { Tx } from '../../src/db/database.ts';
import { turnEnded } from '../../src/queue/end.ts';
import { turnChanged } from '../../src/queue/transition.ts';
import { resolveConfig } from '../../src/server/config.ts';
import { start } from '../../src/server/start.ts';

// A server that answers what is queued, and gets SIGKILL at the named point of storing the reply.

const [dir = '', point] = process.argv.slice(2);
const { core } = await start(resolveConfig({ dir, options: { port: 0, sandbox: 'off' }, env: process.env }));
const { db } = core;

function reach(name: string) {
  if (name === point) process.kill(process.pid, 'SIGKILL');
}

const write = db.write.bind(db);
db.write = (work) =>
  write((tx) => {
    const savepoint: Tx['savepoint'] = async (part) => {
      reach('before the first command');
      const value = await tx.savepoint(part);
      reach('between commands');
      return value;
    };
    return work({ ...tx, savepoint });
  });
db.on(turnEnded, () => reach('before the commit'));
db.subscribe(turnChanged, (news) => news?.state === 'answered' && reach('after the commit'));

await core.settings.change({ isPaused: false });
