import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from '../base/confined-path.ts';
import type { Environment } from '../process/environment.ts';
import { findProgram } from '../process/find-program.ts';
import { hiddenPaths, readablePaths, realPaths } from '../process/mounts.ts';
import type { Confinement } from '../process/sandbox.ts';
import type { SessionSpec, Target } from './contract.ts';
import type { Harnesses } from './harnesses.ts';

// Where our sandbox cannot hold a harness, Claude Code and Codex can each confine the commands that they run.

/** Both harnesses would read a path with one of these as a pattern, which might then hide nothing. */
const PATTERN = /[*?[\]{}]/;

const MAC_TOOLS = ['/opt/homebrew', '/Library/Developer', '/Applications/Xcode.app'];

/** Why the target's commands would run with no sandbox at all, if they would. For one that ours does not hold. */
export async function commandSandboxObstacle(
  harnesses: Harnesses,
  { name }: Target,
  version: string | undefined,
): Promise<string | undefined> {
  const { sandboxMode, projectDir, environment } = harnesses.host;
  if (sandboxMode !== 'auto') return 'The sandbox is off.';

  const { commandSandbox } = await harnesses.driver(name);
  if (!commandSandbox || process.platform === 'win32') return `${name} has no sandbox of its own here.`;

  const { since, needs } = commandSandbox;
  if (!version || version.localeCompare(since, 'en', { numeric: true }) < 0) {
    return `To confine its own commands, ${name} must be version ${since} or later. Update it.`;
  }
  if (PATTERN.test(projectDir + environment().HOME)) {
    return `${name} cannot hide a folder whose path has a bracket, "*" or "?" in it.`;
  }
  if (process.platform === 'darwin') return undefined;

  const sandbox = await harnesses.sandbox();
  if (!sandbox.works) return sandbox.reason;

  const missing = needs.find((program) => !findProgram(program, environment()));
  return (
    missing &&
    `To confine its own commands, ${name} needs ${missing}. Install it, as with "sudo apt install ${missing}".`
  );
}

/** What the commands may use, by real paths: the same as in our sandbox, and a cache. */
export function commandPaths(spec: SessionSpec, command: string): Confinement {
  const { env, workspace } = spec;
  const { writable = [], readable = [], hidden = [] } = spec.commandConfinement ?? {};
  mkdirSync(cacheOf(spec), { recursive: true, mode: 0o700 });

  const open = realPaths([...writable, cacheOf(spec)]);
  const launch = { command, args: [], cwd: workspace, env };
  const needed = readablePaths(launch, { writable, readable: [...readable, ...MAC_TOOLS], hidden });
  return {
    writable: open,
    readable: realPaths(needed).filter((path) => !isUnder(open, path)),
    hidden: hiddenPaths(hidden),
  };
}

/** The home folder is hidden, so the usual tools are led elsewhere. */
export function commandEnvironment(spec: SessionSpec): Environment {
  return {
    GIT_CONFIG_GLOBAL: '/dev/null',
    npm_config_cache: join(cacheOf(spec), 'npm'),
    PIP_CACHE_DIR: join(cacheOf(spec), 'pip'),
    UV_CACHE_DIR: join(cacheOf(spec), 'uv'),
  };
}

/** Beside the state, in which a confined agent could have left a link. */
export function cacheOf({ stateDir }: SessionSpec): string {
  return `${stateDir}.cache`;
}

export function isUnder(dirs: string[], path: string): boolean {
  return dirs.some((dir) => isInside(dir, path));
}
