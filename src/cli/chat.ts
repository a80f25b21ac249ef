import type { Command } from 'commander';

export function addChat(_program: Command): void {}
