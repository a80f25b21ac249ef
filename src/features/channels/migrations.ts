import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';

const TABLES = `
create table connections (
  "agentId" text not null references agents,
  service text not null,
  node text not null,
  "leaseUntil" bigint,
  state text not null,
  problem text,
  "botId" text,
  "botName" text,
  "pairingUrl" text,
  primary key ("agentId", service)
);

create table "botCursors" (
  "botId" text primary key,
  cursor text not null
);

create table "pairingCodes" (
  hash text primary key,
  "userId" text not null references users on delete cascade,
  "expiresAt" bigint not null
);

create table pairings (
  id text primary key,
  service text not null,
  "accountId" text not null,
  "accountName" text not null,
  "userId" text not null references users on delete cascade,
  "createdAt" bigint not null,
  unique (service, "accountId")
);

create table homes (
  "pairingId" text not null references pairings on delete cascade,
  "botId" text not null,
  place text not null,
  primary key ("pairingId", "botId")
);

create table bindings (
  "chatId" text primary key references chats on delete cascade,
  "agentId" text not null,
  "botId" text not null,
  place text not null,
  "pairingId" text references pairings on delete cascade,
  "isCurrent" integer not null
);

create index bindings_by_place on bindings ("botId", place);

create table arrivals (
  "botId" text not null,
  key text not null,
  number bigint not null,
  "accountId" text not null,
  outcome text not null,
  message text,
  "receivedAt" bigint not null,
  primary key ("botId", key)
);

create index arrivals_by_outcome on arrivals ("botId", outcome, "receivedAt");

create table letters (
  id text primary key references deliveries on delete cascade,
  "botId" text not null,
  place text not null,
  "pairingId" text,
  content text not null,
  "sentParts" integer not null,
  "unsureSends" integer not null
);

create table prompts (
  id text primary key,
  subject text not null,
  "agentId" text not null,
  "botId" text not null,
  place text not null,
  "pairingId" text,
  text text not null,
  "messageId" text
);

create index prompts_by_subject on prompts (subject);

create table drafts (
  "turnId" text primary key references turns on delete cascade,
  "toldWait" text,
  "messageId" text,
  "busyUntil" bigint
);
`;

const HEADINGS = `
create table headings (
  "botId" text not null,
  place text not null,
  "pairingId" text not null references pairings on delete cascade,
  heading text not null,
  primary key ("botId", place)
);
`;

export const CHANNEL_MIGRATIONS: Migration[] = [
  (tx) => runScript(tx, TABLES),
  (tx) => runScript(tx, HEADINGS),
];
