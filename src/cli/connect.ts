import type { Command } from 'commander';

export function addConnect(_program: Command): void {}
