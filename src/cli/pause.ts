import type { Command } from 'commander';

export function addPause(_program: Command): void {}
