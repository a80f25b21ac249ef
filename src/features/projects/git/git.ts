import { devNull } from 'node:os';
import { MINUTE_MS } from '../../../base/clock.ts';
import { Fault } from '../../../base/errors.ts';
import { describeExit } from '../../../process/child.ts';
import { allowedEnvironment, type Environment } from '../../../process/environment.ts';
import { runProgram } from '../../../process/run-program.ts';
import type { Supervisor } from '../../../process/supervisor.ts';

/** Resolves to what git printed. `dir` must never be one that an agent can write. */
export type Git = (dir: string, args: string[], options?: GitOptions) => Promise<string>;

export interface GitOptions {
  input?: string;
  env?: Environment;
  /** With the user's configuration and credentials. Otherwise there is none, so no file can name a filter to run. */
  isAsUser?: boolean;
  /** Exit code 1 is an answer, such as "none" or "they conflict". */
  mayDecline?: boolean;
  signal?: AbortSignal;
}

const TIMEOUT_MS = 10 * MINUTE_MS;
/** How the user's own git signs in. */
const CREDENTIAL_VARIABLES = [
  'SSH_AUTH_SOCK',
  'GIT_SSH_COMMAND',
  'GIT_CONFIG_GLOBAL',
  'GH_TOKEN',
  'GITHUB_TOKEN',
];
const UNCONFIGURED = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
const SETTINGS = [
  // Nothing may outlast its command.
  'gc.autoDetach=false',
  'maintenance.autoDetach=false',
  // Checkouts borrow objects that no ref of ours may still lead to.
  'gc.pruneExpire=never',
  // A hook may run the files that have just been merged.
  `core.hooksPath=${devNull}`,
  'core.quotePath=false',
  'init.defaultRefFormat=files',
  'protocol.ext.allow=never',
];

export function gitOf(supervisor: Supervisor, environment: () => Environment, stopping: AbortSignal): Git {
  return async (dir, args, { input, env, isAsUser, mayDecline, signal } = {}) => {
    const launch = {
      command: 'git',
      args: [...SETTINGS.flatMap((it) => ['-c', it]), ...args],
      cwd: dir,
      env: {
        ...allowedEnvironment(environment(), isAsUser ? CREDENTIAL_VARIABLES : []),
        ...(!isAsUser && UNCONFIGURED),
        LC_ALL: 'C',
        GIT_TERMINAL_PROMPT: '0',
        GIT_LITERAL_PATHSPECS: '1',
        ...env,
      },
      staysOnHost: true,
      // The user's configuration may start a daemon, as for credentials or SSH.
      leavesNothing: !isAsUser,
    };
    const finished = await runProgram(supervisor, launch, {
      timeoutMs: TIMEOUT_MS,
      maxOutputChars: 2 ** 25,
      signal: signal ? AbortSignal.any([stopping, signal]) : stopping,
      input,
    });
    const { code, cutOff } = finished;
    if (!cutOff && (code === 0 || (code === 1 && mayDecline))) return finished.stdout;

    const cause = cutOff === 'time' ? `took over ${TIMEOUT_MS / MINUTE_MS} minutes` : describeExit(finished);
    throw new Fault(
      'unavailable',
      'git_failed',
      withoutCredentials(`git ${cause}. ${finished.stderr}`.trim()),
    );
  };
}

export function withoutCredentials(text: string): string {
  return text.replace(/\b(https?:\/\/)[^\s/]+@/gi, '$1');
}

/** The fields of what git prints with `-z`. */
export function fieldsOf(output: string): string[] {
  return output.split('\0').slice(0, -1);
}

export function isUrl(address: string): boolean {
  return /^([a-z][a-z+]*:\/\/|[\w.-]+@[\w.-]+:)/i.test(address);
}
