import { createHash, randomUUID } from 'node:crypto';
import { Fault } from '../../base/errors.ts';
import type { KnowledgeSource } from '../../book/definition.ts';
import type { Database } from '../../db/database.ts';
import { termsOf, wordsOf } from '../../db/terms.ts';
import { DocumentReader, type Reading } from '../../documents/reader.ts';
import { type Document, documentsOf, removeDocuments, textOf } from './documents.ts';
import { addPassages, type IndexedPassage } from './full-text.ts';
import { IndexWriter } from './index-writer.ts';
import { SMALL_SOURCE, smallTextOf } from './instructions.ts';
import { type Original, originalsOf, type Reach } from './originals.ts';
import { paced } from './pace.ts';
import { passagesOf } from './passages.ts';
import { idOf, statusesOf } from './source.ts';
import { countTerms } from './term-counts.ts';

/** A few milliseconds of work, after which the server gets on with its chats. */
const PASSAGES_PER_WRITE = 40;
const MOST_PROBLEMS_NAMED = 3;

export type Refreshed = { type: 'unchanged' | 'busy-elsewhere' } | { type: 'changed'; error: string | null };

/** Brings one source's index in step with the source. Only the documents that changed are read. */
export async function refresh(
  db: Database,
  source: KnowledgeSource,
  reach: Reach & { signal: AbortSignal },
): Promise<Refreshed & { isReachable: boolean; dueInMs?: number }> {
  const id = idOf(source);
  const listed = await originalsOf(source, reach).catch(asFault);
  const { originals: found, dueInMs } =
    listed instanceof Fault ? { originals: listed, dueInMs: undefined } : await paced(db, id, listed);
  const facts = { isReachable: !(found instanceof Fault), dueInMs };
  const revision = revisionOf(found);

  const [status] = await statusesOf(db, [source]);
  if (status?.revision === revision && status.state !== 'indexing') return { type: 'unchanged', ...facts };

  const lease = await IndexWriter.take(db, id, reach.signal);
  if (!lease) return { type: 'busy-elsewhere', ...facts };

  try {
    // A file that is gone was removed on purpose. A site that is down will be back, so its last text stays.
    if (!(found instanceof Fault)) await update(db, id, lease, found, reach.signal);
    else if (source.kind === 'path') await update(db, id, lease, [], reach.signal);

    await countTerms(db, id, lease.write);
    const summary = await summarise(db, id, found);
    await lease.write((tx) => lease.update(tx, { ...summary, revision }));
    return { type: 'changed', error: summary.error, ...facts };
  } finally {
    await lease.release();
  }
}

async function update(
  db: Database,
  sourceId: string,
  lease: IndexWriter,
  originals: Original[],
  signal: AbortSignal,
): Promise<void> {
  const stamps = new Map(originals.map(({ name, stamp }) => [name, stamp]));
  const stored = await documentsOf(db, sourceId);
  const current = stored.filter(({ isLive, name, stamp }) => isLive && stamps.get(name) === stamp);
  const earlier = new Map(stored.filter(({ isLive }) => isLive).map(({ name, id }) => [name, id]));

  let indexedFiles = current.filter(({ error }) => !error).length;
  await lease.write((tx) => lease.update(tx, { state: 'indexing', files: originals.length, indexedFiles }));

  const kept = new Set(current.map(({ name }) => name));
  const reader = new DocumentReader(signal);
  try {
    for (const { name, stamp, read } of originals.filter(({ name }) => !kept.has(name))) {
      const reading = await read(reader).catch(asFault);
      if (!(reading instanceof Fault)) indexedFiles++;

      await store(lease, { sourceId, name, stamp }, reading, { replaces: earlier.get(name), indexedFiles });
    }
  } finally {
    await reader.close();
  }

  const stale = stored.filter(({ isLive, name }) => !isLive || !kept.has(name));
  await removeDocuments(
    lease.write,
    stale.map(({ id }) => id),
  );
}

async function store(
  lease: IndexWriter,
  identity: Pick<Document, 'sourceId' | 'name' | 'stamp'>,
  reading: Reading | Fault,
  { replaces, indexedFiles }: { replaces: string | undefined; indexedFiles: number },
): Promise<void> {
  const { pages, format } = reading instanceof Fault ? { pages: [], format: 'text' } : reading;
  const passages = [...passagesOf(pages)];
  const document: Document = {
    ...identity,
    id: randomUUID(),
    isLive: 0,
    indexedAt: Date.now(),
    isConverted: format === 'text' ? 0 : 1,
    length: passages.reduce((total, { text }) => total + text.length, 0),
    error: reading instanceof Fault ? reading.message : null,
  };

  for (let from = 0; from === 0 || from < passages.length; from += PASSAGES_PER_WRITE) {
    const batch = passages.slice(from, from + PASSAGES_PER_WRITE).map((passage, at): IndexedPassage => {
      // A document's name often says what it is about.
      const text = from + at === 0 ? `${document.name} ${passage.text}` : passage.text;
      return { ...passage, position: from + at, terms: termsOf(wordsOf(text)) };
    });

    await lease.write(async (tx) => {
      if (from === 0) await tx.sql.insertInto('knowledgeDocuments').values(document).execute();
      await addPassages(tx, document, batch);
      if (from + PASSAGES_PER_WRITE < passages.length) return;

      const documents = tx.sql.updateTable('knowledgeDocuments');
      await documents.set({ isLive: 1 }).where('id', '=', document.id).execute();
      if (replaces) await documents.set({ isLive: 0 }).where('id', '=', replaces).execute();
      await lease.update(tx, { indexedFiles });
    });
  }
}

interface Summary {
  state: 'ready' | 'failed';
  files: number;
  indexedFiles: number;
  error: string | null;
  smallText: string | null;
}

async function summarise(db: Database, sourceId: string, found: Original[] | Fault): Promise<Summary> {
  const documents = (await documentsOf(db, sourceId)).filter(({ isLive }) => isLive);
  const readable = documents.filter(({ error }) => !error);

  const isSmall = readable.reduce((total, { length }) => total + length, 0) <= SMALL_SOURCE;
  const texts = (isSmall ? readable : []).map(async ({ id, name }) => ({ name, text: await textOf(db, id) }));

  return {
    state: found instanceof Fault || readable.length === 0 ? 'failed' : 'ready',
    files: documents.length,
    indexedFiles: readable.length,
    error: found instanceof Fault ? found.message : problemsOf(documents),
    smallText: smallTextOf(await Promise.all(texts)),
  };
}

/** What went wrong with a source's documents, if anything did. */
export function problemsOf(documents: Pick<Document, 'name' | 'error'>[]): string | null {
  const [first, second] = documents;
  // A lone file or URL is the source itself, which whoever shows this has named.
  if (first && !second && /^[^/]*$|:\/\//.test(first.name)) return first.error;

  const problems = documents.flatMap(({ name, error }) => (error ? [`${name}: ${error}`] : []));
  const others = problems.splice(MOST_PROBLEMS_NAMED).length;
  return [...problems, ...(others ? [`${others} more cannot be read either.`] : [])].join(' ') || null;
}

function revisionOf(found: Original[] | Fault): string {
  const facts = found instanceof Fault ? found.message : found.map(({ name, stamp }) => [name, stamp]);
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex');
}

/** A fault of the source is a result. Anything else is trouble of our own, and the work is tried again. */
export function asFault(error: unknown): Fault {
  if (error instanceof Fault) return error;
  throw error;
}
