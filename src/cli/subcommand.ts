import type { Command } from 'commander';
import type { ProjectOptions } from './command.ts';

/** `--dir` counts before the subcommand too. */
export function dirOf(command: Command): string {
  const typedOn = command.getOptionValueSource('dir') === 'cli' ? command : (command.parent ?? command);
  return typedOn.opts<ProjectOptions>().dir;
}
