import { createHash } from 'node:crypto';
import type { KnowledgeSource } from '../../book/definition.ts';
import type { Reader } from '../../db/tables.ts';

interface SourceRow {
  id: string;
  state: 'indexing' | 'ready' | 'failed';
  files: number;
  indexedFiles: number;
  /** Why it failed or, if it is ready, which of its files were left out. */
  error: string | null;
  /** All of it, if it is small enough for the instructions. */
  smallText: string | null;
  /** Changes with its documents. `null` until it has been through indexing once. */
  revision: string | null;
  leasedBy: string | null;
  leasedUntil: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    knowledgeSources: SourceRow;
  }
}

export type SourceStatus = Omit<SourceRow, 'leasedBy' | 'leasedUntil'> & { source: KnowledgeSource };

export const NOT_YET_INDEXED = {
  state: 'indexing',
  files: 0,
  indexedFiles: 0,
  error: null,
  smallText: null,
  revision: null,
} as const;

/** Agents that name one source share its index, as all the children of one parent do. */
export function idOf(source: KnowledgeSource): string {
  return createHash('sha256').update(JSON.stringify(source)).digest('hex').slice(0, 16);
}

/** How people and agents see a source: its path, or its URL without any password. */
export function labelOf(source: KnowledgeSource): string {
  return source.kind === 'path' ? source.path : source.url.replace(/(?<=^\w+:\/\/)[^/]*@/, '');
}

/** In the order given. */
export async function statusesOf({ sql }: Reader, sources: KnowledgeSource[]): Promise<SourceStatus[]> {
  if (sources.length === 0) return [];

  const wanted = sources.map((source) => ({ ...NOT_YET_INDEXED, id: idOf(source), source }));
  const rows = await sql
    .selectFrom('knowledgeSources')
    .select(['id', 'state', 'files', 'indexedFiles', 'error', 'smallText', 'revision'])
    .where(
      'id',
      'in',
      wanted.map(({ id }) => id),
    )
    .execute();

  const byId = new Map(rows.map((row) => [row.id, row]));
  return wanted.map((status) => ({ ...status, ...byId.get(status.id) }));
}
