import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function steering(tx: Tx): Promise<void> {
  return runScript(tx, SCRIPT);
}

const SCRIPT = `
alter table turns add column steers integer not null default 0;

alter table turns add column "seenBy" text;
`;
