import { join } from 'node:path';
import type { Bench } from './support/bench.ts';
import type { Client } from './support/client.ts';
import { HELPER, PARALLEL_CHATS, throughput } from './support/contender.ts';
import { elapsedMs, median, memoryMib, repeat } from './support/measure.ts';
import { multiply } from './support/multiply.ts';

/** A full server beside an empty one; then many listeners, and many turns. */
export default async function (bench: Bench) {
  const modelUrl = await bench.model();
  await fullBesideEmpty(bench, modelUrl);
  await manyStreams(bench, modelUrl);
  await manyTurns(bench, modelUrl);
}

async function fullBesideEmpty(bench: Bench, modelUrl: string) {
  const [agents, messages] = bench.isQuick ? [100, 10_000] : [1000, 1_000_000];
  const books = Array.from({ length: agents - 1 }, (_, index) => [
    `agents/team-${index % 20}/agent-${index}.book`,
    `Agent ${index}\n\nGOAL Look after area ${index}.\nRULE Be brief.\nRULE Say what you do not know.\n`,
  ]);
  const dirs = {
    empty: bench.folder(HELPER),
    full: bench.folder({ ...HELPER, ...Object.fromEntries(books) }),
  };

  for (const dir of Object.values(dirs)) {
    const server = await bench.retinue(dir, modelUrl);
    await (await server.client.chat('helper'))('Hello');
    await server.stop();
  }
  multiply(join(dirs.full, '.retinue/retinue.sqlite'), messages / 2);

  // In turns, so that the machine's drift falls on both alike.
  const rounds = await repeat(bench.isQuick ? 1 : 5, async () => ({
    empty: await sample(bench, dirs.empty, modelUrl),
    full: await sample(bench, dirs.full, modelUrl),
  }));
  for (const what of ['Start', 'A turn', 'A page of messages'] as const) {
    const empty = median(rounds.map((round) => round.empty[what]));
    bench.report(`${what}: an empty server`, empty, 'ms');
    bench.report(
      `${what}: ${agents} agents, ${messages} messages`,
      median(rounds.map((round) => round.full[what])),
      'ms',
      { atMost: (what === 'Start' ? 1.3 : 1.5) * empty },
    );
  }
}

async function sample(bench: Bench, dir: string, modelUrl: string) {
  const { client, startMs, stop } = await bench.retinue(dir, modelUrl);
  const { id } = await client.call<{ id: string }>('POST', '/api/v1/agents/helper/chats', {});
  const chat = await client.chat('helper', id);

  const turns = await repeat(50, () => elapsedMs(() => chat('Hello')));
  const pages = await repeat(30, () =>
    elapsedMs(() => client.call('GET', `/api/v1/chats/${id}/messages?order=newest&limit=50`)),
  );
  await stop();
  return { Start: startMs, 'A turn': median(turns), 'A page of messages': median(pages) };
}

async function manyStreams(bench: Bench, modelUrl: string) {
  const { client, child, stop } = await bench.retinue(bench.folder(HELPER), modelUrl);
  const newChat = async () =>
    (await client.call<{ id: string }>('POST', '/api/v1/agents/helper/chats', {})).id;
  const turnMs = async (id: string, text = 'Hello') => {
    const chat = await client.chat('helper', id);
    return median(await repeat(40, () => elapsedMs(() => chat(text))));
  };
  const freshTurnMs = async () => median(await repeat(5, async () => turnMs(await newChat())));

  await freshTurnMs();
  const alone = await freshTurnMs();

  const count = bench.isQuick ? 50 : 1000;
  await repeat(count - 1, async () =>
    (await client.open('GET', `/api/v1/chats/${await newChat()}/events`)).on('error', () => {}).resume(),
  );
  const flooded = await newChat();
  (await client.open('GET', `/api/v1/chats/${flooded}/events`)).on('error', () => {}).pause();

  // Each round offers the unread stream 20 MB.
  const memory = await repeat(bench.isQuick ? 2 : 8, async () => {
    await flood(client, flooded);
    return memoryMib(child.pid);
  });
  bench.report('A turn, with no other stream open', alone, 'ms');
  bench.report(`A turn, with ${count} streams open and one never read`, await freshTurnMs(), 'ms', {
    atMost: 1.5 * alone,
  });
  reportLevel(bench, 'Memory while the unread stream is flooded', memory);
  await stop();
}

async function flood(client: Client, chatId: string) {
  await repeat(100, async () => {
    const { turnId } = await client.call<{ turnId: string }>('POST', `/api/v1/chats/${chatId}/messages`, {
      text: 'x'.repeat(200_000),
    });
    await client.call('POST', `/api/v1/turns/${turnId}/cancel`);
  });
}

async function manyTurns(bench: Bench, modelUrl: string) {
  const { client, child } = await bench.retinue(bench.folder(HELPER), modelUrl, [
    '--max-parallel',
    String(PARALLEL_CHATS),
  ]);
  const rounds = bench.isQuick ? 2 : 20;

  const memory = await repeat(rounds, async () => {
    await throughput({ newChat: () => client.chat('helper') }, 50, 20);
    return memoryMib(child.pid);
  });
  reportLevel(bench, `Memory over ${rounds * 1000} turns`, memory);
}

function reportLevel(bench: Bench, what: string, samples: number[]) {
  const firstHalf = Math.max(...samples.slice(0, samples.length / 2));
  bench.report(`${what}: peak of the first half`, firstHalf, 'MiB');
  bench.report(`${what}: peak of the second half`, Math.max(...samples.slice(samples.length / 2)), 'MiB', {
    atMost: 1.15 * firstHalf,
  });
}
