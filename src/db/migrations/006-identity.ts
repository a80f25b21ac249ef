import { hash } from 'node:crypto';
import { sql } from 'kysely';
import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export async function identity(tx: Tx): Promise<void> {
  await runScript(tx, SCRIPT);
  await recordSightings(tx);
}

const SCRIPT = `
alter table agents add column sightings text not null default '[]';

alter table agents add column removal integer not null default 0;

create table newcomers (path text primary key, "isAwaited" integer not null);

create table "memoryNumbers" (
  "agentId" text primary key references agents,
  highest integer not null
);

insert into "memoryNumbers" select "agentId", max(number) from memories group by "agentId";

alter table plans add column "shelvedState" text;

alter table plans add column "shelvedDueAt" bigint;

create table "keyTurns" (
  "turnId" text primary key references turns on delete cascade,
  "keyId" text not null references credentials (id) on delete cascade
);

create index turns_of_key on "keyTurns" ("keyId");
`;

/** Each agent's file was last seen as its last good version. This spells out a sighting as this format has it. */
async function recordSightings(tx: Tx): Promise<void> {
  const { rows } = await sql<{ id: string; path: string; slug: string; source: string }>`
    select id, path, slug, source from agents
    join "bookVersions" on "agentId" = id and "bookVersions".version = agents.version`.execute(tx.sql);

  for (const { id, path, slug, source } of rows) {
    const body = hash('sha256', source.trim().replace(/^[^\n]*/, ''), 'base64url');
    const sightings = JSON.stringify([{ path, slug, body }]);
    await sql`update agents set sightings = ${sightings} where id = ${id}`.execute(tx.sql);
  }
}
