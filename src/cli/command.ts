import type { Command } from 'commander';
import { OPTIONS, type ServerOptions } from '../server/options.ts';

export interface ProjectOptions {
  dir: string;
}

/** A command with `--dir`, and examples in its help. Its action should import anything heavy lazily. */
export function addCommand(parent: Command, usage: string, summary: string, examples: string[]): Command {
  return parent
    .command(usage)
    .description(summary)
    .option('--dir <folder>', 'the project folder', '.')
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}

/** Adds the flags of `start`, or some of them. */
export function addServerOptions(
  command: Command,
  names = Object.keys(OPTIONS) as (keyof ServerOptions)[],
): Command {
  for (const name of names) command.option(OPTIONS[name].flag, OPTIONS[name].summary);
  return command;
}

/** Those that were typed, so that a variable can stand in for the rest. */
export function typedOptions(command: Command): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(command.opts()).filter(([name]) => command.getOptionValueSource(name) === 'cli'),
  );
}
