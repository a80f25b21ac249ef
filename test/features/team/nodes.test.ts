import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeOnPostgres } from '../../support/databases.ts';
import { living, pidsIn } from '../../support/processes.ts';
import { testServer } from '../../support/server.ts';
import { ask, books, cast, relay, start, turnsOf } from './cast.ts';

const FILES = books({ Boss: 'TEAM {Lawyer}', Lawyer: 'HARNESS command counsel' });

describeOnPostgres('With two nodes', (postgres) => {
  /** Only the server has a model for the Boss, and only the worker has the Lawyer's program. */
  async function twoNodes(program: string) {
    const database = await postgres().createDatabase();
    const server = await testServer({
      database,
      files: { ...FILES, 'bin/counsel': `#!${process.execPath}\n${program}` },
      script: cast({ Boss: relay('Lawyer') }),
    });
    const env = { PATH: `${server.dir}/bin`, OPENAI_BASE_URL: '', OPENAI_API_KEY: '' };
    const worker = await testServer({ role: 'worker', dir: server.dir, database, env });

    // As the server would find at the Lawyer's first turn there.
    const { core } = server;
    const account = `command counsel (in ${server.dir}/agents)`;
    const failure = { kind: 'not-installed', message: 'Not on this node.' } as const;
    await core.db.write((tx) => core.holds.place(tx, { account, failure, foundBy: 'probe', turn: null }));
    await core.gate.fresh();
    expect(core.gate.blockerOf('lawyer')).toMatchObject({ kind: 'hold' });
    return { server, worker };
  }

  test("a teammate held on the caller's node is answered by the other, and refused once that is gone", async () => {
    const { server, worker } = await twoNodes('console.log("From afar.")');
    expect((await ask(server.api)).text).toBe('From afar.\n');
    expect(worker.core.url()).toBe(server.api.url);

    await worker.stop();
    expect((await ask(server.api)).text).toMatch(/^Lawyer could not answer\. .*on hold/);
    expect(await turnsOf(server.api, 'lawyer')).toMatchObject([
      { state: 'cancelled' },
      { state: 'answered' },
    ]);
  });

  test("cancelling the caller ends the teammate's process on the other node", async () => {
    const { server, worker } = await twoNodes(
      'require("fs").writeFileSync("pid", String(process.pid)); setInterval(() => {}, 1000)',
    );
    const { turn } = await start(server.api);
    const pids = await pidsIn(join(worker.workspace('lawyer'), 'pid'), 1);

    await server.api.post(`turns/${turn}/cancel`);
    await expect.poll(() => living(pids)).toEqual([]);
    expect(await turnsOf(server.api, 'lawyer')).toMatchObject([{ error: { code: 'caller_gone' } }]);
  });
});
