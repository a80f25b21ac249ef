import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import pg from 'pg';
import { type Cluster, LEASE_MS, type Node } from './cluster.ts';
import type { Random } from './random.ts';

/** Each fault does its harm, and mends it before it resolves. */
export function faultsOf(cluster: Cluster, random: Random): Record<string, () => Promise<void>> {
  const { nodes, postgres, proxies } = cluster;
  const [server, ...workers] = nodes;
  /** Often past the lease, so that another node takes over from one that is still alive. */
  const outage = () => random.pause(300, postgres ? 2 * LEASE_MS : LEASE_MS / 2);

  const restart = async (node: Node, signal: NodeJS.Signals) => {
    await node.stop(signal);
    await random.pause(0, 300);
    await node.start();
  };
  const freeze = async (pid: number | undefined) => {
    signal(pid, 'SIGSTOP');
    await outage();
    signal(pid, 'SIGCONT');
  };
  const harness = async () => {
    for (let tries = 0; tries < 100; tries++) {
      const found = cluster.tree.members().find((pid) => commandOf(pid).includes('scribe.cjs'));
      if (found) return found;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  };

  const common = {
    'kill the server': () => restart(server, 'SIGKILL'),
    'stop the server': () => restart(server, 'SIGTERM'),
    'freeze the server': () => freeze(server.process?.pid),
    'kill a harness': async () => signal(await harness(), 'SIGKILL'),
    'freeze a harness': async () => freeze(await harness()),
    'fill the disk': () =>
      postgres ? refuseInserts(cluster.database, outage) : refuseFileWrites(server, outage),
  };
  if (!postgres) return common;

  return {
    ...common,
    'kill a worker': () => restart(random.pick(workers), 'SIGKILL'),
    'freeze a worker': () => freeze(random.pick(workers).process?.pid),
    async 'cut a connection'() {
      const proxy = random.pick(proxies);
      proxy.cut();
      await outage();
      proxy.mend();
    },
    async 'restart PostgreSQL'() {
      await postgres.halt();
      await random.pause(0, 500);
      await postgres.resume();
    },
  };
}

function signal(pid: number | undefined, name: NodeJS.Signals) {
  try {
    if (pid) process.kill(pid, name);
  } catch {
    // It had just ended.
  }
}

function commandOf(pid: number) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

/** With a size limit of nothing, the kernel fails each write that the process makes to any file. */
async function refuseFileWrites(node: Node, meanwhile: () => Promise<void>) {
  const limit = (bytes: string) =>
    execFileSync('prlimit', ['--pid', String(node.process?.pid), `--fsize=${bytes}:`]);
  limit('0');
  await meanwhile();
  limit('unlimited');
}

/** Nearly every transaction stores an event, so they fail part-way, with PostgreSQL's own code for a full disk. */
async function refuseInserts(url: string, meanwhile: () => Promise<void>) {
  const client = new pg.Client(url);
  await client.connect();
  const onInsert = (statement: string) =>
    client.query(
      `create or replace function fault() returns trigger language plpgsql as $$ begin ${statement}; end $$`,
    );

  await onInsert("raise disk_full using message = 'No space left on device'");
  const { rowCount } = await client.query("select from pg_trigger where tgname = 'fault'");
  if (!rowCount) {
    await client.query('create trigger fault before insert on events for each row execute function fault()');
  }

  await meanwhile();
  await onInsert('return new');
  await client.end();
}
