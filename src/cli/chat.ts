import type { Command } from 'commander';
import { addCommand, type ProjectOptions } from './command.ts';

export function addChat(program: Command): void {
  addCommand(program, 'chat <agent> [message...]', 'talk to an agent; the reply goes to standard output', [
    'retinue chat assistant',
    'retinue chat assistant "What is on my list?"',
    'git diff | retinue chat reviewer',
    'git diff | retinue chat reviewer "Review this:" -',
  ])
    .option('--chat <id>', 'continue this chat instead of starting one')
    .action(async (agent: string, words: string[], options: ProjectOptions & { chat?: string }) => {
      await (await import('./chat/talk.ts')).talk({ ...options, agent, words });
    });
}
