// How well knowledge is ranked, on a judged collection that RETINUE_BENCH_COLLECTION names.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import * as z from 'zod';
import { systemClock } from '../src/base/clock.ts';
import { openDatabase } from '../src/db/open.ts';
import { knowledge } from '../src/features/knowledge/index.ts';
import { refresh } from '../src/features/knowledge/refresh.ts';
import { search } from '../src/features/knowledge/search.ts';
import { idOf } from '../src/features/knowledge/source.ts';
import { POSTGRES, startPostgres } from '../test/support/postgres.ts';
import type { Bench } from './support/bench.ts';

const DEPTH = 5;

const Collection = z.object({
  documents: z.record(z.string(), z.string()),
  queries: z.array(z.object({ text: z.string(), relevant: z.array(z.string()).min(1) })),
});
type Collection = z.infer<typeof Collection>;

/** The ids of the best documents, the best first. */
type Ranker = (query: string) => Promise<string[]>;

export default async function ranking(bench: Bench): Promise<void> {
  const path = process.env.RETINUE_BENCH_COLLECTION;
  if (!path) return console.log('Left out: name a judged collection in RETINUE_BENCH_COLLECTION.');

  const collection = Collection.parse(JSON.parse(readFileSync(path, 'utf8')));
  const files = Object.entries(collection.documents).map(([id, text]) => [`docs/${id}.txt`, text]);
  const dir = bench.folder(Object.fromEntries(files));
  const report = async (name: string, rank: Ranker): Promise<void> =>
    console.log(`nDCG@${DEPTH}, ${name}: ${(await meanGain(collection, rank)).toFixed(3)}`);

  await report('FTS5 with BM25 and Porter stems', stock(collection));
  await report('Retinue on SQLite', await ours(bench, dir, join(dir, 'bench.sqlite')));

  if (!POSTGRES.isMet) return console.log(`PostgreSQL is left out: ${POSTGRES.remedy}`);
  const postgres = await startPostgres();
  bench.defer(() => postgres.stop());
  await report('Retinue on PostgreSQL', await ours(bench, dir, await postgres.createDatabase()));
}

async function ours(bench: Bench, projectDir: string, location: string): Promise<Ranker> {
  const db = await openDatabase(location, { clock: systemClock, log: console, owners: [knowledge] });
  const source = { kind: 'path', path: 'docs' } as const;
  bench.defer(() => db.close());
  await refresh(db, source, { projectDir, signal: new AbortController().signal });

  return async (query) => {
    const hits = await search(db, [idOf(source)], query, 4 * DEPTH);
    return [...new Set(hits.map(({ source }) => source.slice('docs/'.length, -'.txt'.length)))];
  };
}

function stock({ documents }: Collection): Ranker {
  const db = new DatabaseSync(':memory:');
  db.exec('create virtual table documents using fts5 (id unindexed, text, tokenize = porter)');
  for (const row of Object.entries(documents)) db.prepare('insert into documents values (?, ?)').run(...row);

  const select = db.prepare(`select id from documents where text match ? order by rank limit ${DEPTH}`);
  return async (query) =>
    select.all(`"${query.match(/[\p{L}\p{N}]+/gu)?.join('" OR "')}"`).map(({ id }) => String(id));
}

async function meanGain({ queries }: Collection, rank: Ranker): Promise<number> {
  let total = 0;
  for (const { text, relevant } of queries) {
    const gainOf = (ids: string[]): number =>
      ids
        .slice(0, DEPTH)
        .reduce((sum, id, at) => sum + (relevant.includes(id) ? 1 / Math.log2(at + 2) : 0), 0);
    total += gainOf(await rank(text)) / gainOf(relevant);
  }
  return total / queries.length;
}
