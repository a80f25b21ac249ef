import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';

const CHECKOUTS_AND_CHANGES = `
create table checkouts (
  id text primary key,
  "agentId" text not null references agents,
  "memberId" text,
  project text not null,
  path text not null,
  branches text not null,
  "isSetUp" integer not null,
  "turnId" text,
  "chatId" text,
  "usedAt" bigint not null
);

create table changes (
  id text primary key,
  "agentId" text not null references agents,
  "memberId" text,
  project text not null,
  checkout text not null,
  branch text not null,
  base text not null,
  head text not null,
  heads text not null,
  state text not null,
  summary text not null,
  uncommitted text not null,
  "reviewedHead" text,
  "takenAs" text,
  publication text not null,
  "turnId" text,
  "chatId" text,
  "createdAt" bigint not null,
  "updatedAt" bigint not null
);

create index changes_by_agent on changes ("agentId", "createdAt");

create index changes_by_chat on changes ("chatId");

create index changes_by_state on changes (state, "createdAt");
`;

export const PROJECT_MIGRATIONS: Migration[] = [(tx) => runScript(tx, CHECKOUTS_AND_CHANGES)];
