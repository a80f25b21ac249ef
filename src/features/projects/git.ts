import { MINUTE_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { describeExit } from '../../process/child.ts';
import { allowedEnvironment, type Environment } from '../../process/environment.ts';
import { runProgram } from '../../process/run-program.ts';
import type { Supervisor } from '../../process/supervisor.ts';

/** Resolves to what git printed. `dir` must never be one that an agent can write. */
export type Git = (dir: string, args: string[], input?: string) => Promise<string>;

const TIMEOUT_MS = 10 * MINUTE_MS;
/** How the user's own git signs in. */
const CREDENTIAL_VARIABLES = [
  'SSH_AUTH_SOCK',
  'GIT_SSH_COMMAND',
  'GIT_CONFIG_GLOBAL',
  'GH_TOKEN',
  'GITHUB_TOKEN',
];
/** Nothing may outlast its command, and refs must be files for `Clones` to write them. */
const SETTINGS = [
  'gc.autoDetach=false',
  'maintenance.autoDetach=false',
  'init.defaultRefFormat=files',
  'protocol.ext.allow=never',
];

export function gitOf(supervisor: Supervisor, environment: Environment, signal: AbortSignal): Git {
  const env = {
    ...allowedEnvironment(environment, CREDENTIAL_VARIABLES),
    GIT_TERMINAL_PROMPT: '0',
    GIT_LFS_SKIP_SMUDGE: '1',
  };

  return async (dir, args, input) => {
    const launch = {
      command: 'git',
      args: [...SETTINGS.flatMap((it) => ['-c', it]), ...args],
      cwd: dir,
      env,
      staysOnHost: true,
    };
    const finished = await runProgram(supervisor, launch, {
      timeoutMs: TIMEOUT_MS,
      maxOutputChars: 2 ** 25,
      signal,
      input,
    });
    if (finished.code === 0 && !finished.cutOff) return finished.stdout;

    const cause =
      finished.cutOff === 'time' ? `took over ${TIMEOUT_MS / MINUTE_MS} minutes` : describeExit(finished);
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
