import type { Command } from 'commander';

export function addService(_program: Command): void {}
