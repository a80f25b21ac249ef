import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function errands(tx: Tx): Promise<void> {
  return runScript(tx, SCRIPT);
}

const SCRIPT = `
alter table turns add column "taskId" text;

alter table turns add column "isDelegated" integer not null default 0;

create index turns_by_task on turns ("taskId") where "taskId" is not null;

create table errands (
  id text primary key,
  kind text not null,
  "taskId" text not null,
  "turnId" text not null,
  "chatId" text not null references chats on delete cascade,
  "agentId" text not null,
  "userId" text,
  "planId" text,
  "replyChatId" text not null,
  "replyAgentId" text not null,
  text text not null,
  choices text not null,
  "teammateId" text,
  respondent text,
  state text not null,
  result text,
  files text not null,
  "sequelId" text,
  "createdAt" bigint not null,
  "endedAt" bigint
);

create index errands_by_chat on errands ("chatId", "taskId");

create index errands_by_reply_chat on errands ("replyChatId");

create index open_errands on errands ("createdAt", id) where "endedAt" is null;
`;
