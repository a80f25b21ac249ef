import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function core(tx: Tx): Promise<void> {
  return runScript(tx, [PEOPLE, AGENTS, CHATS, QUEUE].join('\n'));
}

const PEOPLE = `
create table users (
  id text primary key,
  name text not null unique,
  role text not null,
  "timeZone" text,
  "passwordHash" text,
  "createdAt" bigint not null
);

create table credentials (
  hash text primary key,
  id text not null unique,
  kind text not null,
  "userId" text not null references users on delete cascade,
  label text,
  "createdAt" bigint not null,
  "expiresAt" bigint
);

create table settings (name text primary key, value text not null);
`;

const AGENTS = `
create table agents (
  id text primary key,
  slug text not null,
  path text not null,
  version integer not null,
  "isArchived" integer not null,
  "isPaused" integer not null,
  "createdAt" bigint not null
);

create table "bookVersions" (
  "agentId" text not null references agents,
  version integer not null,
  hash text not null,
  source text not null,
  definition text not null,
  "createdAt" bigint not null,
  primary key ("agentId", version)
);

create table memories (
  "agentId" text not null references agents,
  number integer not null,
  text text not null,
  "createdAt" bigint not null,
  primary key ("agentId", number)
);
`;

const CHATS = `
create table chats (
  id text primary key,
  "agentId" text not null references agents,
  kind text not null,
  "ownerId" text references users,
  title text,
  instructions text,
  "originAgentId" text,
  "originChatId" text,
  "originTurnId" text,
  "lastEventId" bigint not null,
  "readEventId" bigint not null,
  "createdAt" bigint not null,
  "updatedAt" bigint not null
);

create index chats_by_agent on chats ("agentId", "updatedAt", id);

create index chats_by_owner on chats ("ownerId");

create index chats_by_origin on chats ("originChatId") where "originChatId" is not null;

create unique index one_goal_chat on chats ("agentId") where kind = 'goal';

create table messages (
  "chatId" text not null references chats on delete cascade,
  seq bigint not null,
  position bigint not null,
  id text not null,
  role text not null,
  text text not null,
  "turnId" text,
  "createdAt" bigint not null,
  primary key ("chatId", seq)
);

create index messages_in_turn_order on messages ("chatId", position, seq);

create table events (
  "chatId" text not null references chats on delete cascade,
  id bigint not null,
  type text not null,
  data text not null,
  "createdAt" bigint not null,
  primary key ("chatId", id)
);

create index events_by_age on events ("createdAt");

create table conversations (
  "chatId" text not null references chats on delete cascade,
  account text not null,
  id text not null,
  "seenPosition" bigint not null,
  primary key ("chatId", account)
);
`;

const QUEUE = `
create table turns (
  id text primary key,
  "chatId" text not null references chats on delete cascade,
  "agentId" text not null,
  "messageId" text not null,
  "messageSeq" bigint not null,
  position bigint not null,
  source text not null,
  lane text not null,
  "userId" text,
  "timeZone" text,
  "idempotencyKey" text,
  "parentId" text,
  "rootId" text,
  state text not null,
  wait text,
  "readyAt" bigint,
  "resumeAt" bigint,
  "isAside" integer not null,
  "isSuspect" integer not null,
  "isQuiet" integer not null,
  attempts integer not null,
  fence integer not null,
  node text,
  "leaseUntil" bigint,
  "partialText" text,
  "errorCode" text,
  "errorMessage" text,
  harness text,
  model text,
  "bookVersion" integer,
  "inputTokens" bigint,
  "outputTokens" bigint,
  "costUsd" double precision,
  "createdAt" bigint not null,
  "startedAt" bigint,
  "claimedAt" bigint,
  "endedAt" bigint
);

create index turns_by_chat on turns ("chatId", "messageSeq");

create index turns_by_agent on turns ("agentId", "createdAt", id);

create index turns_by_time on turns ("createdAt", id);

create index unanswered_turns on turns ("createdAt", id) where "errorCode" is not null;

create index turns_by_root on turns ("rootId") where "rootId" is not null;

create index open_turns on turns ("chatId", "isAside", position) where "endedAt" is null;

create index ready_turns on turns (lane, "agentId", "readyAt") where "readyAt" is not null;

create index resting_turns on turns ("resumeAt") where "resumeAt" is not null;

create unique index one_running_turn on turns ("chatId") where state = 'running';

create unique index turns_by_key on turns ("chatId", "idempotencyKey") where "idempotencyKey" is not null;

create table attempts (
  "turnId" text not null references turns on delete cascade,
  number integer not null,
  outcome text not null,
  harness text,
  "errorCode" text,
  "errorMessage" text,
  "startedAt" bigint not null,
  "endedAt" bigint not null,
  primary key ("turnId", number)
);

create table "toolCalls" (
  "turnId" text not null references turns on delete cascade,
  id text not null,
  seq bigint not null,
  attempt integer not null,
  name text not null,
  state text not null,
  arguments text not null,
  result text,
  primary key ("turnId", id)
);

create table holds (
  account text not null,
  node text not null,
  kind text not null,
  message text not null,
  until bigint,
  strikes integer not null,
  "createdAt" bigint not null,
  primary key (account, node)
);

create table approvals (
  id text primary key,
  "turnId" text not null,
  "rootId" text not null references turns on delete cascade,
  "chatId" text not null,
  "agentId" text not null,
  fingerprint text not null,
  action text not null,
  state text not null,
  reason text,
  "decidedBy" text,
  "isUsed" integer not null,
  "createdAt" bigint not null,
  "decidedAt" bigint
);

create index approvals_by_root on approvals ("rootId");

create index approvals_by_state on approvals (state, "createdAt");

create table grants (
  "agentId" text not null references agents,
  fingerprint text not null,
  action text not null,
  "createdAt" bigint not null,
  primary key ("agentId", fingerprint)
);
`;
