import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { packagePath } from '../../src/base/package.ts';
import type { Bench } from './bench.ts';
import { type Chatter, Client, readEvents } from './client.ts';
import { cpuMs, elapsedMs, idleCpu, median, memoryMib, repeat } from './measure.ts';

/** A server under measurement. Each start is on the state that the last one left. */
export interface Contender {
  name: string;
  /** Resolves once it is healthy. */
  start(): Promise<Running>;
}

export interface Running {
  pid: number | undefined;
  newChat(): Promise<Chatter>;
  stop(): Promise<void>;
}

export type Figures = Awaited<ReturnType<typeof measure>>;

export const PARALLEL_CHATS = 32;
/** A slow server gets fewer restarts and parallel turns: none is begun after this. */
const PHASE_LIMIT_MS = 15_000;
export const HELPER = { 'agents/helper.book': 'Helper\n\nGOAL Help.\n' };

/** The same work for every server. The method is in docs/benchmarks.md. */
export async function measure({ isQuick }: Bench, contender: Contender) {
  let running = await contender.start();
  const starts = await repeat(
    isQuick ? 1 : 5,
    async () => {
      await running.stop();
      return elapsedMs(async () => {
        running = await contender.start();
      });
    },
    PHASE_LIMIT_MS,
  );

  try {
    const chat = await running.newChat();
    await chat('Hello');
    // V8 collects the garbage of a start up to half a minute later.
    await delay(isQuick ? 500 : 30_000);
    const idleCpuPercent = await idleCpu(running.pid, isQuick ? 1 : 20);
    const idleMib = memoryMib(running.pid);

    const turns = isQuick ? 5 : 50;
    await repeat(5, () => chat('Warm up'));
    const cpuBefore = cpuMs(running.pid);
    const firstTokenMs = median(await repeat(turns, () => chat('Hello')));
    const cpuMsPerTurn = (cpuMs(running.pid) - cpuBefore) / turns;

    const turnsPerSecond = await throughput(running, isQuick ? 1 : 10, PARALLEL_CHATS, PHASE_LIMIT_MS);
    return { startMs: median(starts), idleMib, idleCpuPercent, firstTokenMs, cpuMsPerTurn, turnsPerSecond };
  } finally {
    await running.stop();
  }
}

export async function throughput(
  { newChat }: Pick<Running, 'newChat'>,
  turnsEach: number,
  chatCount = PARALLEL_CHATS,
  limitMs?: number,
): Promise<number> {
  const chats = await repeat(chatCount, newChat);
  const startedAt = performance.now();
  const turns = await Promise.all(chats.map((chat) => repeat(turnsEach, () => chat('Hello'), limitMs)));
  return turns.flat().length / ((performance.now() - startedAt) / 1000);
}

export function retinue(bench: Bench, modelUrl: string): Contender {
  const dir = bench.folder(HELPER);
  return {
    name: 'Retinue',
    async start() {
      const { child, client, stop } = await bench.retinue(dir, modelUrl, [
        '--max-parallel',
        String(PARALLEL_CHATS),
      ]);
      await client.call('GET', '/ok');
      return { pid: child.pid, newChat: () => client.chat('helper'), stop };
    },
  };
}

export function floor(bench: Bench, modelUrl: string): Contender {
  const args = [packagePath('bench/programs/floor.mjs'), join(bench.folder(), 'floor.sqlite'), modelUrl];
  return {
    name: 'The floor',
    async start() {
      const { child, url, stop } = await bench.launch(args);
      const client = new Client(url);
      await client.call('GET', '/ok');

      const chat: Chatter = async (content) => {
        const sentAt = performance.now();
        let firstTokenMs = 0;
        await readEvents(await client.open('POST', '/', { messages: [{ role: 'user', content }] }), () => {
          firstTokenMs ||= performance.now() - sentAt;
        });
        return firstTokenMs;
      };
      return { pid: child.pid, newChat: async () => chat, stop };
    },
  };
}
