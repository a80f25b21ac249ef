import type { Command } from 'commander';

export function addPromptbook(_program: Command): void {}
