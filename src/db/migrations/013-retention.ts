import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function retention(tx: Tx): Promise<void> {
  return runScript(tx, SCRIPT);
}

const SCRIPT = `
alter table turns add column "isKept" integer not null default 0;
create index quiet_turns on turns ("endedAt") where "isQuiet" = 1 and "isKept" = 0 and "taskId" is null;

create index long_tool_calls on "toolCalls" ("turnId") where length(arguments) + length(coalesce(result, '')) > 4200;
`;
