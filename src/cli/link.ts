import type { Command } from 'commander';
import { withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { say } from './terminal.ts';

export function addLink(program: Command): void {
  addCommand(program, 'link [user]', 'print a link that signs in once, within an hour', [
    'retinue link',
    'retinue link dana',
  ]).action((user: string | undefined, { dir }: ProjectOptions) =>
    withServer(
      dir,
      async (client) => say((await client.post<{ url: string }>('/api/v1/sign-in-links', { user })).url),
      {
        mustBeRunning: true,
      },
    ),
  );
}
