import type { Command } from 'commander';

export function addPeople(_program: Command): void {}
