import type { Command } from 'commander';
import { addCommand, type ProjectOptions } from './command.ts';

export function addConnect(program: Command): void {
  addCommand(program, 'connect [harness]', 'set up a harness or a model API, step by step', [
    'retinue connect',
    'retinue connect claude-code',
    'retinue connect api',
  ]).action(async (harness: string | undefined, { dir }: ProjectOptions) =>
    (await import('./connect/run.ts')).runConnect(dir, harness),
  );
}
