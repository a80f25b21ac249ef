import type { Command } from 'commander';
import { addCommand, addServerOptions, type ProjectOptions, typedOptions } from './command.ts';

export function addStart(program: Command): void {
  const command = addCommand(program, 'start', 'run the server in the foreground', [
    'retinue start',
    'retinue start --demo',
    'retinue start --harness api --model gpt-5.5 --port 8080',
    'RETINUE_MAX_PARALLEL=8 retinue start --no-ui',
  ]);

  addServerOptions(command).action(async ({ dir }: ProjectOptions) => {
    await (await import('./foreground.ts')).runInForeground(dir, typedOptions(command));
  });

  // The child process of `withPrivateServer`.
  const child = addServerOptions(program.command('private-server', { hidden: true }), ['host', 'port']);
  child.action(async () => (await import('./foreground.ts')).runAsPrivateServer(typedOptions(child)));
}
