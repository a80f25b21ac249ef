import type { Command } from 'commander';
import { addCommand, type ProjectOptions } from './command.ts';

type ChatOptions = ProjectOptions & { chat?: string; attach?: string[]; save?: string };

export function addChat(program: Command): void {
  addCommand(program, 'chat <agent> [message...]', 'talk to an agent; the reply goes to standard output', [
    'retinue chat assistant',
    'retinue chat assistant "What is on my list?"',
    'retinue chat assistant "Make this a CSV" --attach receipt.jpg --save .',
    'git diff | retinue chat reviewer',
    'git diff | retinue chat reviewer "Review this:" -',
  ])
    .option('--chat <id>', 'continue this chat instead of starting one')
    .option(
      '--attach <file>',
      'send a file with the message; repeat it for more',
      (file, files: string[] = []) => [...files, file],
    )
    .option('--save <folder>', "save each reply's files there")
    .action(async (agent: string, words: string[], options: ChatOptions) => {
      await (await import('./chat/talk.ts')).talk({ ...options, agent, words });
    });
}
