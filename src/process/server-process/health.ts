import { get } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { SECOND_MS, systemClock, timeLimit } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { unlessAborted } from '../abortable.ts';
import { type Child, describeExit } from '../child.ts';
import { ServerFault } from './fault.ts';
import type { ServerProcessOptions } from './options.ts';
import type { Output } from './output.ts';
import { isListening, isStrangers } from './port.ts';

export interface Launched {
  child: Child;
  output: Output;
  port: number;
  url: string;
  /** The way in, if it is in a sandbox. Its port is then no port of this machine's. */
  socketPath?: string;
}

type Checks = Pick<ServerProcessOptions, 'healthPath' | 'isHealthy' | 'checkReady' | 'timeoutMs'>;

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 100;

/**
 * Waits until a launched server can be used, or turns out to have lost its port to another program. In every case
 * but the first, the child is reaped.
 */
export async function awaitReady(
  name: string,
  launched: Launched,
  checks: Checks,
  cancelled: AbortSignal,
): Promise<'ready' | 'port-taken'> {
  const { child, output, port, url, socketPath } = launched;
  const { timeoutMs = 60 * SECOND_MS, checkReady } = checks;
  const watch = new Watch(child, cancelled, timeoutMs);
  let isHealthy = false;

  try {
    isHealthy = await watch.stage((signal) => awaitHealth(launched, checks, watch, signal));
    if (isHealthy && checkReady) {
      watch.lastSeen = 'its readiness check gave no answer';
      await watch.stage(async (signal) => checkReady(url, signal));
    }
    if (isHealthy) return 'ready';

    await child.stop();
    return 'port-taken';
  } catch (error) {
    // Stopping comes first, so that all it had to say has been read.
    const hasExited = !child.isRunning;
    await child.stop();
    cancelled.throwIfAborted();

    if (hasExited) {
      if (!isHealthy && !socketPath && (await isListening(port))) return 'port-taken';
      const summary = `${name} ${describeExit(await child.ended)} before it was ready.`;
      throw new ServerFault('server_exited', summary, output);
    }
    if (watch.hasTimedOut) {
      const summary = `${name} was not ready after ${timeoutMs / SECOND_MS} s: ${watch.lastSeen}.`;
      throw new ServerFault('server_timeout', summary, output);
    }
    throw new ServerFault(
      'server_not_ready',
      `${name} failed its readiness check: ${messageOf(error)}`,
      output,
    );
  }
}

/** Cuts a stage of the start short when the child exits, time runs out or the start is cancelled. */
class Watch {
  lastSeen = 'it was never asked';
  hasTimedOut = false;

  constructor(
    private readonly child: Child,
    private readonly cancelled: AbortSignal,
    private readonly timeoutMs: number,
  ) {}

  async stage<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const over = new AbortController();
    const end = (): void => over.abort();
    const cancelLimit = timeLimit(systemClock, this.timeoutMs, () => {
      this.hasTimedOut = true;
      end();
    });

    void this.child.ended.then(end);
    this.cancelled.addEventListener('abort', end);
    try {
      this.cancelled.throwIfAborted();
      return await unlessAborted(work(over.signal), over.signal);
    } finally {
      cancelLimit();
      this.cancelled.removeEventListener('abort', end);
    }
  }
}

/** Resolves to false if whatever holds the port is not the child. */
async function awaitHealth(
  { child, port, url, socketPath }: Launched,
  { healthPath = '/ok', isHealthy = (status) => status >= 200 && status < 300 }: Checks,
  watch: Watch,
  signal: AbortSignal,
): Promise<boolean> {
  let hasAnswered = false;

  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 1.1, LONGEST_PAUSE_MS)) {
    if (!socketPath && !(await isListening(port))) watch.lastSeen = `nothing listens on port ${port}`;
    else if (child.isRunning && child.pid !== undefined) {
      if (!socketPath && isStrangers(port, child.pid)) return false;

      if (!hasAnswered) watch.lastSeen = `GET ${healthPath} got no answer`;
      const answer = await statusOf(url + healthPath, socketPath, signal).catch(messageOf);
      signal.throwIfAborted();
      if (typeof answer === 'number' && isHealthy(answer) && child.isRunning) return true;

      hasAnswered = true;
      watch.lastSeen = `GET ${healthPath} ${typeof answer === 'number' ? 'answered' : 'failed with'} ${answer}`;
    }
    await delay(pauseMs, undefined, { signal });
  }
}

/** On a connection of its own, and never through a proxy. */
function statusOf(url: string, socketPath: string | undefined, signal: AbortSignal): Promise<number> {
  return new Promise((resolve, reject) => {
    get(url, { agent: false, socketPath, signal }, (response) => {
      resolve(response.statusCode ?? 0);
      response.destroy();
    }).on('error', (error) => {
      // The way in takes every connection, and drops those that the port refuses.
      reject(socketPath ? new Error(`no answer on port ${new URL(url).port}`) : error);
    });
  });
}
