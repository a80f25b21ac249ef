import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';

const RULES_AND_DELIVERIES = `
alter table webhooks add column "when" text;

alter table webhooks add column "select" text;

alter table webhooks add column subject text;

alter table webhooks add column "batchSeconds" integer;

alter table webhooks add column "deliveryCount" integer not null default 0;

alter table webhooks add column "waitNoticedOn" bigint;

alter table webhooks add column "errorNoticedOn" bigint;

create table "webhookDeliveries" (
  "webhookId" text not null references webhooks on delete cascade,
  number integer not null,
  key text,
  event text,
  subject text,
  outcome text not null,
  reason text,
  "turnId" text,
  repeats integer not null,
  "receivedAt" bigint not null,
  "handedAt" bigint,
  selection text,
  body text not null,
  primary key ("webhookId", number)
);

create index webhook_deliveries_by_key on "webhookDeliveries" ("webhookId", key) where key is not null;

create index webhook_deliveries_by_turn on "webhookDeliveries" ("turnId", number);

create index webhook_deliveries_by_outcome on "webhookDeliveries" ("webhookId", outcome, number);

create index webhook_deliveries_handed on "webhookDeliveries" ("webhookId", "handedAt", "turnId");
`;

export const WEBHOOK_MIGRATIONS: Migration[] = [(tx) => runScript(tx, RULES_AND_DELIVERIES)];
