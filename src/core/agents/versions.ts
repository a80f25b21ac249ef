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
