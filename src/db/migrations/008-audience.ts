import { hash } from 'node:crypto';
import { sql } from 'kysely';
import type { Tx } from '../database.ts';
import { runScript } from './script.ts';
export async function audience(tx: Tx): Promise<void> {
  const waitField = (name: string): string =>
    tx.dialect === 'sqlite' ? `"waitMessage" ->> '${name}'` : `"waitMessage"::json ->> '${name}'`;

  const waits = `
update turns set "waitKind" = ${waitField('kind')}, "waitMessage" = ${waitField('message')}
where "endedAt" is null and "waitMessage" is not null;
`;
  await runScript(tx, [FEATURES, TURNS, waits, SPEND, MESSAGES].join('\n'));
  await hashSources(tx);
}

/** A version's hash covered its definition too, whose shape changes from release to release. */
async function hashSources(tx: Tx): Promise<void> {
  const { rows } = await sql<{ id: string; version: number; source: string }>`
    select id, agents.version, source from agents
    join "bookVersions" on "agentId" = id and "bookVersions".version = agents.version`.execute(tx.sql);

  for (const { id, version, source } of rows) {
    await sql`update "bookVersions" set hash = ${hash('sha256', source, 'base64url')}
      where "agentId" = ${id} and version = ${version}`.execute(tx.sql);
  }
}

const FEATURES = `
create table "featureMigrations" (feature text primary key, version integer not null);
`;

const TURNS = `
drop index one_running_turn;

drop index open_turns;

drop index unattended_turns;

drop index failed_turns;

drop index reporting_turns;

alter table turns rename column wait to "waitMessage";

alter table turns add column "waitKind" text;

alter table turns add column thread text not null default '';

alter table turns add column payer text not null default 'person';

alter table turns add column "isAwaited" integer not null default 1;

alter table turns add column "causeId" text;

alter table turns add column "planId" text;

alter table turns add column "askedModel" text;

alter table turns add column history text not null default 'recent';

alter table turns add column "replyChatId" text not null default '';

alter table turns add column "replyEventId" bigint;

alter table turns add column "isExcused" integer not null default 0;

alter table turns add column estimate text;

update turns set
  "replyChatId" = "chatId",
  "causeId" = "parentId",
  thread = case when source in ('wake-up', 'review', 'webhook') then source else '' end,
  payer = case when lane = 'unattended' then 'agent' else 'person' end,
  "isAwaited" = case when "userId" is null then 0 else 1 end,
  "replyEventId" = case
    when "rootId" is null and (state = 'failed' or (state = 'answered' and lane = 'unattended' and "isQuiet" = 0))
    then position end;

update turns set "planId" = slots."planId", thread = slots."planId" from slots where slots."turnId" = turns.id;

update turns set payer = root.payer, "planId" = root."planId" from turns as root where root.id = turns."rootId";

create unique index one_running_turn on turns ("chatId", thread) where state = 'running';

create index open_turns on turns ("chatId", thread, "isAside", position) where "endedAt" is null;

create index posted_turns on turns ("replyChatId", "replyEventId") where "replyEventId" is not null;

create index wake_ups on turns ("agentId", "endedAt") where source in ('wake-up', 'review') and state in ('answered', 'failed');

create index thread_reports on turns ("chatId", thread, position) where thread <> '' and state = 'answered' and "isQuiet" = 0;

update turns set "readyAt" = "createdAt"
where "endedAt" is null and state = 'queued' and "isAside" = 0 and "readyAt" is null and "resumeAt" is null
  and not exists (
    select 1 from turns as earlier
    where earlier."chatId" = turns."chatId" and earlier.thread = turns.thread and earlier."isAside" = 0
      and earlier."endedAt" is null and earlier.position < turns.position
  );
`;

// Format 1 did not record how an account was billed, and Claude Code's figures were most often a subscription's.
const SPEND = `
create table spend (
  "turnId" text not null,
  attempt integer not null,
  number integer not null,
  at bigint not null,
  payer text not null,
  "userId" text,
  "agentId" text not null,
  "planId" text,
  "rootId" text not null,
  account text,
  model text,
  "freshTokens" bigint,
  "cachedTokens" bigint,
  "outputTokens" bigint,
  "costUsd" double precision,
  basis text not null,
  "pricedBy" text,
  "isBilled" integer not null,
  "isExcused" integer not null,
  primary key ("turnId", attempt, number)
);

insert into spend
select id, 0, 0, "claimedAt", payer, "userId", "agentId", "planId", id, harness, model,
  "inputTokens", "inputTokens" - "inputTokens", "outputTokens", "costUsd", 'reported',
  case when "costUsd" is not null then 'provider' end, case when harness = 'claude-code' then 0 else 1 end, 0
from turns
where "rootId" is null and "claimedAt" is not null and (attempts > 0 or state = 'waiting' or "inputTokens" is not null);

create index spend_by_time on spend (at);

create index spend_of_budgets on spend ("agentId", at) where payer = 'agent';

create index spend_by_chain on spend ("rootId");

create table "usageWindows" (
  account text not null,
  name text not null,
  "usedPercent" double precision not null,
  "resetsAt" bigint not null,
  primary key (account, name)
);
`;

// A member's turns now run in another workspace, where the harness would not find its earlier conversation.
const MESSAGES = `
alter table messages add column "authorId" text;

alter table messages add column "authorName" text;

update messages set "authorId" = users.id, "authorName" = users.name
from turns join users on users.id = turns."userId"
where turns.source = 'person' and messages."chatId" = turns."chatId" and messages.seq = turns."messageSeq";

create table files (
  id text primary key,
  "chatId" text not null references chats on delete cascade,
  name text not null,
  "mediaType" text not null,
  size bigint not null,
  hash text not null,
  path text not null,
  "createdAt" bigint not null
);

create index files_by_chat on files ("chatId");

create table "messageFiles" (
  "messageId" text not null,
  place integer not null,
  "fileId" text not null references files on delete cascade,
  primary key ("messageId", place)
);

create index messages_of_file on "messageFiles" ("fileId");

delete from conversations
where "chatId" in (select chats.id from chats join users on users.id = "ownerId" where role = 'member');
`;
