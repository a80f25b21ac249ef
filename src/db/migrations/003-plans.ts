import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function plans(tx: Tx): Promise<void> {
  return runScript(tx, SCRIPT);
}

const SCRIPT = `
create table plans (
  id text primary key,
  "agentId" text not null references agents,
  message text not null,
  "intervalMs" bigint,
  "cronExpression" text,
  "timeZone" text not null,
  "startsAt" bigint,
  "endsAt" bigint,
  "maxRunCount" bigint,
  origin text not null,
  "originTurnId" text,
  line text,
  gate text,
  state text not null,
  "dueAt" bigint,
  "checkAt" bigint,
  deferral text,
  "runCount" bigint not null,
  "slotCount" bigint not null,
  "lastTurnId" text,
  "createdAt" bigint not null,
  "updatedAt" bigint not null
);

create index plans_by_agent on plans ("agentId", "createdAt", id);

create index live_plans on plans ("agentId", "createdAt", id) where "dueAt" is not null;

create index due_plans on plans ("checkAt") where "checkAt" is not null;

create index deferred_plans on plans ("agentId") where deferral is not null;

create table slots (
  "planId" text not null references plans on delete cascade,
  number bigint not null,
  "dueAt" bigint not null,
  outcome text not null,
  reason text,
  count bigint not null,
  "isManual" integer not null,
  "turnId" text,
  primary key ("planId", number)
);

create unique index one_wake_up_a_slot on slots ("planId", "dueAt") where outcome = 'fired' and "isManual" = 0;

create table "budgetNotices" (
  "agentId" text primary key references agents,
  reason text not null
);

create index unattended_turns on turns ("agentId", "claimedAt") where lane = 'unattended';
`;
