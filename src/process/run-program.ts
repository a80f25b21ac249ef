import { systemClock, timeLimit } from '../base/clock.ts';
import type { Exit, Launch } from './child.ts';
import type { Supervisor } from './supervisor.ts';

export interface Finished extends Exit {
  stdout: string;
  /** Only its end. */
  stderr: string;
  /** Set if it was stopped at a limit or by the signal. */
  cutOff: 'time' | 'output' | 'aborted' | null;
}

interface Options {
  input?: string;
  timeoutMs: number;
  maxOutputChars?: number;
  signal?: AbortSignal;
}

/** Runs a short-lived program to its end, within limits. */
export async function runProgram(
  supervisor: Supervisor,
  launch: Launch,
  { timeoutMs, maxOutputChars = 2 ** 20, signal, input }: Options,
): Promise<Finished> {
  const child = supervisor.spawn(launch);
  let stdout = '';
  let cutOff: Finished['cutOff'] = null;

  const stop = (reason: Finished['cutOff']): void => {
    cutOff ??= reason;
    void child.stop();
  };
  const abort = (): void => stop('aborted');
  const cancelLimit = timeLimit(systemClock, timeoutMs, () => stop('time'));
  signal?.addEventListener('abort', abort);
  if (signal?.aborted) abort();

  child.stdin.end(input);
  child.stdout.on('data', (text: string) => {
    if (stdout.length + text.length > maxOutputChars) stop('output');
    stdout += text.slice(0, maxOutputChars - stdout.length);
  });

  const exit = await child.ended;
  cancelLimit();
  signal?.removeEventListener('abort', abort);
  return { ...exit, stdout, stderr: child.stderrTail, cutOff };
}
