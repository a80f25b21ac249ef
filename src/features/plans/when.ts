import { resolve } from 'node:path';
import { SECOND_MS } from '../../base/clock.ts';
import { clip, paragraphs, printable } from '../../base/text.ts';
import type { BookSchedule } from '../../book/definition.ts';
import type { StoredAgent } from '../../core/agents/agents.ts';
import type { Host } from '../../harness/contract.ts';
import { describeExit } from '../../process/child.ts';
import { allowedEnvironment } from '../../process/environment.ts';
import { findProgram } from '../../process/find-program.ts';
import { runProgram } from '../../process/run-program.ts';

export const GATE_TIMEOUT_MS = 60 * SECOND_MS;
const MAX_OUTPUT_CHARS = 64_000;
const SHOWN_ERROR_CHARS = 2000;

export type Finding =
  | { type: 'news'; text: string }
  | { type: 'nothing' }
  | { type: 'failure'; reason: string }
  | { type: 'aborted' };

/** Runs a `WHEN` command in its book's folder. */
export async function runGate(
  host: Host,
  agent: StoredAgent,
  { command: [program = '', ...args], dir }: NonNullable<BookSchedule['gate']>,
  signal?: AbortSignal,
): Promise<Finding> {
  const failure = (what: string, stderr = ''): Finding => ({
    type: 'failure',
    reason: paragraphs(
      `The WHEN command ${program} ${what}.`,
      clip(host.redactor.error(printable(stderr)).trim(), SHOWN_ERROR_CHARS),
    ),
  });

  const cwd = resolve(host.projectDir, dir);
  const env = allowedEnvironment(host.environment(), agent.definition.variables);
  host.redactor.handOut(env, agent.definition.variables);
  const command = findProgram(program, env, cwd);
  if (!command) {
    return failure(
      program.includes('/')
        ? `is no executable file in ${cwd}. Make it executable, or correct the line`
        : `is not on the PATH. Install it or, for a file beside the book, write ./${program}`,
    );
  }

  const limits = { timeoutMs: GATE_TIMEOUT_MS, maxOutputChars: MAX_OUTPUT_CHARS, signal };
  const finished = await runProgram(host.supervisor, { command, args, cwd, env, staysOnHost: true }, limits);
  const text = host.redactor.text(printable(finished.stdout)).trim();

  if (finished.cutOff === 'aborted') return { type: 'aborted' };
  if (finished.cutOff === 'time') {
    return failure(`was stopped at the limit of ${GATE_TIMEOUT_MS / SECOND_MS} seconds`, finished.stderr);
  }
  if (finished.cutOff === 'output') {
    return { type: 'news', text: `${text}\n\n(The rest was too long, and is cut.)` };
  }
  if (finished.code !== 0) return failure(describeExit(finished), finished.stderr);
  return text ? { type: 'news', text } : { type: 'nothing' };
}
