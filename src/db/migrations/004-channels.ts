import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function channels(tx: Tx): Promise<void> {
  return runScript(tx, SCRIPT);
}

const SCRIPT = `
create table webhooks (
  id text primary key,
  "agentId" text not null references agents,
  "chatId" text not null,
  label text not null,
  instructions text,
  "tokenHash" text not null unique,
  "signingSecret" text,
  "windowEndsAt" bigint not null,
  "windowCount" integer not null,
  "createdAt" bigint not null,
  "lastUsedAt" bigint
);

create table deliveries (
  id text primary key,
  "agentId" text not null references agents,
  address text not null,
  notification text not null,
  attempts integer not null,
  error text,
  "nextAt" bigint,
  "leaseUntil" bigint,
  "expiresAt" bigint not null,
  "createdAt" bigint not null
);

create index deliveries_by_address on deliveries (address, "createdAt", id) where "nextAt" is not null;

create table "droppedFiles" (
  "agentId" text not null references agents,
  name text not null,
  hash text not null,
  transcript text not null,
  "turnId" text not null,
  primary key ("agentId", name)
);
`;
