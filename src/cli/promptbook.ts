import type { Command } from 'commander';
import { addCommand, addServerOptions, type ProjectOptions, typedOptions } from './command.ts';
import { addInit } from './init.ts';
import { say } from './terminal.ts';

const NOTHING_TO_BUILD = 'Nothing needs building: Retinue comes built, and reads its books as they change.';

/** The commands of `ptbk agents-server`, so that a script needs only its first word changed. */
export function addPromptbook(program: Command): void {
  const group = program
    .command('agents-server')
    .description("the commands of Promptbook's launcher: start, dev, init and build")
    .addHelpText('after', '\nExamples:\n  retinue agents-server start --harness openai-codex --port 4440');

  for (const [name, summary, implied] of [
    ['start', 'as "retinue start"', {}],
    ['dev', 'as "retinue start --verbose"', { verbose: true }],
  ] as const) {
    const command = addServerOptions(
      addCommand(group, name, summary, [`retinue agents-server ${name} --no-ui`]),
    );

    command
      .option('--force-build', 'has no effect')
      .action(async (given: ProjectOptions & { forceBuild?: boolean }) => {
        if (given.forceBuild) say(NOTHING_TO_BUILD);
        await (await import('./foreground.ts')).runInForeground(given.dir, {
          ...implied,
          ...typedOptions(command),
        });
      });
  }

  addInit(group);
  addCommand(group, 'build', 'has no effect', ['retinue agents-server build']).action(() =>
    say(NOTHING_TO_BUILD),
  );
}
