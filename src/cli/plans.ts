import type { Command } from 'commander';

export function addPlans(_program: Command): void {}
