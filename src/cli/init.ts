import { resolve } from 'node:path';
import type { Command } from 'commander';
import { initProject } from '../ops/scaffold.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { say } from './terminal.ts';

export function addInit(program: Command): void {
  addCommand(program, 'init', 'write starter books, .env and .gitignore entries; overwrites nothing', [
    'retinue init',
    'retinue init --dir ~/my-agents',
  ]).action(({ dir }: ProjectOptions) => {
    const written = initProject(resolve(dir));
    for (const file of written) say(`Wrote ${file}`);
    say(written.length > 0 ? 'Next: retinue start' : 'Everything is there already.');
  });
}
