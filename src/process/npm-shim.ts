import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

interface CommandLine {
  command: string;
  args: readonly string[];
}

/** A shim ends by passing its arguments to a file that is named from the shim's own folder. */
const TARGET = /"%(?:dp0%|~dp0)\\([^"]+)"\s+%\*\s*$/m;
const RUNS_NODE = /"_prog=node"|^\s*node\s/m;

/**
 * On Windows, npm installs a program as a `.cmd` file, which Node refuses to start without a shell. A shell would
 * interpret the arguments, so this starts what the shim would. Any other command line is returned as it is.
 */
export function pastNpmShim({ command, args }: CommandLine): CommandLine {
  if (!/\.cmd$/i.test(command) || !existsSync(command)) return { command, args };

  const shim = readFileSync(command, 'utf8');
  const segments = TARGET.exec(shim)?.[1]?.split('\\');
  if (!segments) return { command, args };

  const target = join(dirname(command), ...segments);
  if (RUNS_NODE.test(shim)) return { command: process.execPath, args: [target, ...args] };
  return { command: /\.exe$/i.test(target) ? target : command, args };
}
