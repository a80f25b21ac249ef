import type { Command } from 'commander';
import { addCommand, type ProjectOptions } from './command.ts';

export function addConnect(program: Command): void {
  addCommand(
    program,
    'connect [name]',
    'set up a harness, a model API or a channel, or sign in to an MCP server',
    [
      'retinue connect',
      'retinue connect claude-code',
      'retinue connect api',
      'retinue connect telegram',
      'retinue connect slack',
      'retinue connect email',
      'retinue connect calendar',
    ],
  )
    .option('--again', 'sign in to the MCP server even if it already answers')
    .action(
      async (name: string | undefined, { dir, again = false }: ProjectOptions & { again?: boolean }) => {
        const isAtTerminal = process.stdin.isTTY && process.stdout.isTTY;
        const dialogue = isAtTerminal
          ? (await import('./connect/terminal-dialogue.ts')).terminalDialogue
          : undefined;
        await (await import('./connect/run.ts')).runConnect(
          { dir, again, dialogue, ownEnv: process.env },
          name,
        );
      },
    );
}
