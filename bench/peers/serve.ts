import { setTimeout as delay } from 'node:timers/promises';
import type { EventSourceMessage } from 'eventsource-parser';
import { describeExit, type Launch } from '../../src/process/child.ts';
import { Supervisor } from '../../src/process/supervisor.ts';
import type { Bench } from '../support/bench.ts';
import { type Client, readEvents } from '../support/client.ts';
import type { Running } from '../support/contender.ts';

const POLL_MS = 25;
const START_LIMIT_MS = 600_000;
/** The start of the mock model's answer, and its end. */
const [FIRST_WORD, LAST_WORD] = ['word0', 'word19'];

/** Starts a peer's Node program, and waits until it is healthy. Both peers start further processes. */
export async function serve(
  bench: Bench,
  launch: Omit<Launch, 'command'>,
  checkHealth: () => Promise<unknown>,
): Promise<Omit<Running, 'newChat'>> {
  const supervisor = new Supervisor();
  const stop = async (): Promise<void> => void (await supervisor.stop());
  bench.defer(stop);

  const child = supervisor.spawn({
    ...launch,
    command: process.execPath,
    env: { ...launch.env, DO_NOT_TRACK: '1' },
  });
  child.stdout.resume();

  const limit = AbortSignal.timeout(START_LIMIT_MS);
  for (;;) {
    try {
      await checkHealth();
      return { pid: child.pid, stop };
    } catch (cause) {
      if (child.isRunning && !limit.aborted) await delay(POLL_MS);
      else {
        const fate = child.isRunning ? 'never became healthy' : describeExit(await child.ended);
        throw new Error(`${launch.args[0]} ${fate}\n${child.stderrTail}`, { cause });
      }
    }
  }
}

/** One streamed turn. Returns the time to the model's first word, and fails unless its last came too. */
export async function streamTurn(send: () => ReturnType<Client['open']>): Promise<number> {
  const sentAt = performance.now();
  const events: EventSourceMessage[] = [];
  let firstTokenMs: number | undefined;

  await readEvents(await send(), (event) => {
    if (event.data.includes(FIRST_WORD)) firstTokenMs ??= performance.now() - sentAt;
    events.push(event);
  });

  if (firstTokenMs === undefined || !events.some(({ data }) => data.includes(LAST_WORD))) {
    throw new Error(`The turn was not answered: ${JSON.stringify(events.slice(-3))}`);
  }
  return firstTokenMs;
}
