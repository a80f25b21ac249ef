import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function waits(tx: Tx): Promise<void> {
  return runScript(tx, SCRIPT);
}

const SCRIPT = `
alter table turns add column "restingSince" bigint;

alter table turns add column caveat text;

update turns set "restingSince" = coalesce("claimedAt", "createdAt") where "resumeAt" is not null;

alter table holds add column "renewedAt" bigint not null default 0;

alter table deliveries add column "triedAt" bigint not null default 0;
`;
