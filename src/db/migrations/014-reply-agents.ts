import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function replyAgents(tx: Tx): Promise<void> {
  return runScript(tx, 'alter table turns add column "replyAgentId" text');
}
