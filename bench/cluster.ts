import { setTimeout as delay } from 'node:timers/promises';
import { sql } from 'kysely';
import { systemClock } from '../src/base/clock.ts';
import { packagePath } from '../src/base/package.ts';
import { createChat } from '../src/core/chats/chats.ts';
import { Claimer } from '../src/core/turns/claim.ts';
import { enqueue } from '../src/core/turns/enqueue.ts';
import { Lease } from '../src/db/lease.ts';
import { openDatabase } from '../src/db/open.ts';
import { silentLogger } from '../test/support/log.ts';
import { POSTGRES, startPostgres } from '../test/support/postgres.ts';
import type { Bench } from './support/bench.ts';
import { HELPER, throughput } from './support/contender.ts';
import { elapsedMs, median, repeat } from './support/measure.ts';

const SLOTS = 8;

/** Workers on PostgreSQL, all on this machine. */
export default async function (bench: Bench) {
  if (!POSTGRES.isMet) return console.log(`Skipped: ${POSTGRES.remedy}`);
  const postgres = await startPostgres({ isDurable: true });
  bench.defer(postgres.stop);

  const [one, four] = [
    await withWorkers(bench, await postgres.createDatabase(), 1),
    await withWorkers(bench, await postgres.createDatabase(), 4),
  ];
  bench.report(`Turns a second, one-second model: 1 worker of ${SLOTS} slots`, one, '/s');
  bench.report(`Turns a second, one-second model: 4 workers of ${SLOTS} slots`, four, '/s', {
    atLeast: 3.5 * one,
  });
  bench.report(
    'Turns a second, instant model: 2 workers',
    await withWorkers(bench, await postgres.createDatabase(), 2, 0),
    '/s',
  );

  const many = bench.isQuick ? 2000 : 100_000;
  const few = await claimMs(await postgres.createDatabase(), 100);
  bench.report('A claim, with 100 turns queued', few, 'ms');
  bench.report(
    `A claim, with ${many} turns queued`,
    await claimMs(await postgres.createDatabase(), many),
    'ms',
    { atMost: 2 * few },
  );

  if (!bench.isQuick) {
    bench.report(
      "From a worker's death to its turn's next attempt",
      await takeOverSeconds(bench, await postgres.createDatabase()),
      's',
      { atMost: 45 },
    );
  }
}

/** A server with no model of its own, so that the workers run every turn. */
async function cluster(bench: Bench, database: string, delayMs: number) {
  const [dir, modelUrl] = [bench.folder(HELPER), await bench.model({ delayMs })];
  const server = await bench.retinue(dir, '', ['--database', database]);

  const flags = [
    '--dir',
    dir,
    '--database',
    database,
    '--harness',
    'api',
    '--model',
    'mock',
    '--max-parallel',
    String(SLOTS),
  ];
  return {
    ...server,
    addWorker: () =>
      bench.launch(
        [packagePath('dist/cli.js'), 'worker', ...flags],
        bench.environment({ OPENAI_BASE_URL: modelUrl }),
      ),
  };
}

async function withWorkers(bench: Bench, database: string, count: number, delayMs = 1000) {
  const { client, addWorker, stop } = await cluster(bench, database, delayMs);
  const workers = await repeat(count, addWorker);
  const newChat = () => client.chat('helper');

  await throughput({ newChat }, 1, SLOTS * count);
  const rate = await throughput({ newChat }, bench.isQuick ? 1 : delayMs > 0 ? 6 : 30, 2 * SLOTS * count);
  await Promise.all([stop(), ...workers.map((worker) => worker.stop())]);
  return rate;
}

/** Every queued turn heads a chat of its own, so all of them are candidates. */
async function claimMs(url: string, queued: number) {
  const db = await openDatabase(url, { clock: systemClock, log: silentLogger });
  await db.write(async (tx) => {
    await sql`insert into agents select 'agent-' || n, '', '', 1, 0, 0, 0 from generate_series(0, 19) n`.execute(
      tx.sql,
    );
    const chat = await createChat(tx, { agentId: 'agent-0', kind: 'user', ownerId: null });
    await enqueue(tx, { chat, source: 'person', text: 'Hello' });

    for (const table of ['chats', 'turns']) {
      await sql`insert into ${sql.table(table)}
        select copy.* from ${sql.table(table)} original, generate_series(2, ${queued}::int) n,
        jsonb_populate_record(original, jsonb_build_object('id', n, 'chatId', n, 'agentId', 'agent-' || n % 20, 'readyAt', n)) copy`.execute(
        tx.sql,
      );
    }
    await sql`analyze`.execute(tx.sql);
  });

  const claimer = new Claimer({
    node: 'bench',
    lease: new Lease(30_000),
    canRun: () => true,
    admit: async () => undefined,
  });
  const times = await repeat(80, () =>
    elapsedMs(() => db.write((tx) => claimer.claim(tx, { slots: 1, consultations: 0 }))),
  );
  await db.close();
  return median(times);
}

async function takeOverSeconds(bench: Bench, database: string) {
  const { client, addWorker } = await cluster(bench, database, 600_000);
  const doomed = await addWorker();
  const { id } = await client.call<{ id: string }>('POST', '/api/v1/agents/helper/chats', {});
  const { turnId } = await client.call<{ turnId: string }>('POST', `/api/v1/chats/${id}/messages`, {
    text: 'Hello',
  });
  const untilAttempt = async (number: number) => {
    while ((await client.call<{ attempt: number }>('GET', `/api/v1/turns/${turnId}`)).attempt < number) {
      await delay(100);
    }
  };

  await untilAttempt(1);
  const successor = await addWorker();
  await doomed.stop('SIGKILL');
  const tookMs = await elapsedMs(() => untilAttempt(2));
  await successor.stop('SIGKILL');
  return tookMs / 1000;
}
