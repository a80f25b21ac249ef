import { type RawBuilder, sql as raw } from 'kysely';
import type { Reader } from '../../db/tables.ts';

interface Version {
  version: number;
  createdAt: number;
}

/** Newest first. */
export function versionsBefore(
  { sql }: Reader,
  agentId: string,
  before: number,
  limit: number,
): Promise<Version[]> {
  return sql
    .selectFrom('bookVersions')
    .select(['version', 'createdAt'])
    .where('agentId', '=', agentId)
    .where('version', '<', before)
    .orderBy('version', 'desc')
    .limit(limit)
    .execute();
}

export function findVersion(
  { sql }: Reader,
  agentId: string,
  version: number,
): Promise<(Version & { source: string; definition: string }) | undefined> {
  return sql
    .selectFrom('bookVersions')
    .select(['version', 'createdAt', 'source', 'definition'])
    .where((eb) => eb.and({ agentId, version }))
    .executeTakeFirst();
}

/** When each agent was first recorded, by id. */
export async function creationTimes({ sql }: Reader): Promise<Map<string, number>> {
  const rows = await sql.selectFrom('agents').select(['id', 'createdAt']).execute();
  return new Map(rows.map(({ id, createdAt }) => [id, createdAt]));
}

/** Every slug that an agent has had. */
export async function slugsOf(reader: Reader, agentId: string): Promise<string[]> {
  const rows = await reader.sql
    .selectFrom('bookVersions')
    .select(slugIn(reader).as('slug'))
    .distinct()
    .where('agentId', '=', agentId)
    .execute();
  return rows.map(({ slug }) => slug);
}

/** The ids of the agents that have had a slug, from the one that had it last. */
export async function agentsOnceAt(reader: Reader, slug: string): Promise<string[]> {
  const rows = await reader.sql
    .selectFrom('bookVersions')
    .select('agentId')
    .where(slugIn(reader), '=', slug)
    .groupBy('agentId')
    .orderBy(({ fn }) => fn.max('createdAt'), 'desc')
    .execute();
  return rows.map(({ agentId }) => agentId);
}

function slugIn({ dialect }: Reader): RawBuilder<string> {
  return dialect === 'sqlite' ? raw`definition ->> 'slug'` : raw`definition::json ->> 'slug'`;
}
