import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function models(tx: Tx): Promise<void> {
  return runScript(tx, SCRIPT);
}

// SQLite cannot change a primary key, so the holds move to a new table.
const SCRIPT = `
create table "earlierHolds" as select * from holds;

drop table holds;

create table holds (
  account text not null,
  model text not null,
  node text not null,
  kind text not null,
  message text not null,
  until bigint,
  strikes integer not null,
  "createdAt" bigint not null,
  "renewedAt" bigint not null,
  primary key (account, model, node)
);

insert into holds
select account, '', node, kind, message, until, strikes, "createdAt", "renewedAt" from "earlierHolds";

drop table "earlierHolds";

create table outages (
  account text not null,
  model text not null,
  strikes integer not null,
  until bigint not null,
  "isAnnounced" integer not null,
  "createdAt" bigint not null,
  "failedAt" bigint not null,
  primary key (account, model)
);

alter table turns add column "replyFormat" text;
`;
