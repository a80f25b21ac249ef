import type { Database } from '../../db/database.ts';
import type { Flag, Reader } from '../../db/tables.ts';
import { joinPassages } from './passages.ts';

export interface Document {
  id: string;
  sourceId: string;
  name: string;
  /** What it was read from: a file's size and times, or a download's hash. */
  stamp: string;
  /** A new version is written out of sight, and takes the old one's place in one step. */
  isLive: Flag;
  /** Whether its text was got out of another format. */
  isConverted: Flag;
  length: number;
  /** By the machine's own clock, since it is compared only with itself. */
  indexedAt: number;
  /** Why it could not be read. It is not tried again until it changes. */
  error: string | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    knowledgeDocuments: Document;
  }
}

const PASSAGES_PER_DELETE = 200;

/** Live or not, in the order of their names. */
export async function documentsOf({ sql }: Reader, sourceId: string): Promise<Document[]> {
  const documents = await sql
    .selectFrom('knowledgeDocuments')
    .selectAll()
    .where('sourceId', '=', sourceId)
    .execute();
  return documents.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function textOf({ sql }: Reader, documentId: string): Promise<string> {
  const passages = await sql
    .selectFrom('knowledgePassages')
    .select(['page', 'text'])
    .where('documentId', '=', documentId)
    .orderBy('position')
    .execute();

  return joinPassages(passages);
}

/** In short writes, so that a chat's own never wait long behind them. */
export async function removeDocuments(write: Database['write'], ids: string[]): Promise<void> {
  for (let from = 0; from < ids.length; ) {
    const some = ids.slice(from, from + PASSAGES_PER_DELETE);

    const isDone = await write(async ({ sql }) => {
      const doomed = sql.selectFrom('knowledgePassages').select('id').where('documentId', 'in', some);
      await sql.updateTable('knowledgeDocuments').set({ isLive: 0 }).where('id', 'in', some).execute();

      const { numDeletedRows } = await sql
        .deleteFrom('knowledgePassages')
        .where('id', 'in', doomed.limit(PASSAGES_PER_DELETE))
        .executeTakeFirstOrThrow();
      if (numDeletedRows === BigInt(PASSAGES_PER_DELETE)) return false;

      await sql.deleteFrom('knowledgeDocuments').where('id', 'in', some).execute();
      return true;
    });
    if (isDone) from += some.length;
  }
}
