import { join } from 'node:path';
import { systemClock } from '../src/base/clock.ts';
import { compileBook } from '../src/book/index.ts';
import { MAX_BOOK_BYTES } from '../src/book/parse.ts';
import { loadLibrary } from '../src/core/agents/library.ts';
import { openDatabase } from '../src/db/open.ts';
import { knowledge } from '../src/features/knowledge/index.ts';
import { refresh } from '../src/features/knowledge/refresh.ts';
import { search } from '../src/features/knowledge/search.ts';
import { idOf } from '../src/features/knowledge/source.ts';
import { POSTGRES, startPostgres } from '../test/support/postgres.ts';
import type { Bench } from './support/bench.ts';
import { diamond, HARD_BOOKS } from './support/hard-books.ts';
import { elapsedMs, median, percentile, repeat } from './support/measure.ts';

/** Eight times the text takes 8 times as long if parsing is linear, and 64 times if it is quadratic. */
const GROWTH = 8;
const VOCABULARY = 50_000;

export default async function books(bench: Bench): Promise<void> {
  await parsing(bench);
  await loading(bench);

  const megabytes = bench.isQuick ? 2 : 50;
  const dir = bench.folder(corpus(megabytes));
  await searching(bench, `${megabytes} MB, SQLite`, dir, join(dir, 'bench.sqlite'));

  if (!POSTGRES.isMet) return console.log(`PostgreSQL is left out: ${POSTGRES.remedy}`);
  const postgres = await startPostgres();
  bench.defer(() => postgres.stop());
  await searching(bench, `${megabytes} MB, PostgreSQL`, dir, await postgres.createDatabase());
}

async function parsing(bench: Bench): Promise<void> {
  const size = bench.isQuick ? MAX_BOOK_BYTES / GROWTH : MAX_BOOK_BYTES;

  const compare = async (name: string, prepare: (size: number) => () => unknown): Promise<void> => {
    const bestMs = async (work: () => unknown): Promise<number> =>
      Math.min(...(await repeat(3, () => elapsedMs(work))));
    const largeMs = await bestMs(prepare(size));
    const smallMs = await bestMs(prepare(size / GROWTH));

    const what = `${name}: ${size / 1024} KiB in ${Math.round(largeMs)} ms; against an eighth`;
    bench.report(what, largeMs / smallMs, '×', { atMost: 2.5 * GROWTH });
  };

  for (const [name, write] of Object.entries(HARD_BOOKS)) {
    await compare(name, (size) => compileBook.bind(null, write(size)));
  }
  await compare('diamond imports', (size) =>
    loadLibrary.bind(null, { projectDir: bench.folder(diamond(size)) }),
  );
}

async function loading(bench: Bench): Promise<void> {
  const book = (at: number): string =>
    `Agent ${at}\n\nGOAL Look after area ${at}.\n${'RULE Answer briefly, and say what you do not know.\n'.repeat(10)}` +
    `TEAM Ask {Agent ${(at + 1) % 1000}} when in doubt.\nMETA COLOR #336699\n`;
  const projectDir = bench.folder({
    ...Object.fromEntries(
      Array.from({ length: 1000 }, (_, at) => [`agents/${at % 20}/${at}.book`, book(at)]),
    ),
    'agents/adam.book': 'Adam\n\nRULE Be kind.\n',
  });

  const times = await repeat(5, () => elapsedMs(() => loadLibrary({ projectDir })));
  bench.report('Reading 1,000 books: the first time', times[0] ?? Number.NaN, 'ms', { atMost: 2000 });
  bench.report('Reading 1,000 books: after an edit', median(times.slice(1)), 'ms');

  const server = await bench.retinue(projectDir, await bench.model());
  bench.report('First start of a server with 1,000 books', server.startMs, 'ms', { atMost: 2000 });
  await server.stop();
}

async function searching(bench: Bench, name: string, projectDir: string, location: string): Promise<void> {
  const db = await openDatabase(location, { clock: systemClock, log: console, owners: [knowledge] });
  const source = { kind: 'path', path: 'docs' } as const;
  bench.defer(() => db.close());

  const indexingMs = await elapsedMs(() =>
    refresh(db, source, { projectDir, signal: new AbortController().signal }),
  );
  bench.report(`Indexing ${name}`, indexingMs / 1000, 's');

  const word = wordSource(2);
  for (const length of [2, 20]) {
    const times = await repeat(100, () => {
      const query = Array.from({ length }, word).join(' ');
      return elapsedMs(() => search(db, [idOf(source)], query, 6));
    });
    bench.report(`Searching ${name}, ${length} words: median`, median(times), 'ms', { atMost: 50 });
    bench.report(`Searching ${name}, ${length} words: 95th percentile`, percentile(times, 95), 'ms', {
      atMost: 50,
    });
  }
}

/** Files of 100 kB. */
function corpus(megabytes: number): Record<string, string> {
  const word = wordSource(1);
  const file = (): string => {
    let text = '';
    while (text.length < 100_000) text += `${Array.from({ length: 80 }, word).join(' ')}.\n\n`;
    return text;
  };
  return Object.fromEntries(Array.from({ length: megabytes * 10 }, (_, at) => [`docs/${at}.md`, file()]));
}

/** Seeded words whose frequencies follow Zipf's law, as a language's do: the commonest is in every passage. */
function wordSource(seed: number): () => string {
  let state = seed;

  return () => {
    state = (state * 48_271) % 2_147_483_647;
    let word = '';
    for (
      let rank = Math.floor(VOCABULARY ** (state / 2_147_483_647));
      rank > 0;
      rank = Math.floor(rank / 70)
    ) {
      word += 'bcdfghklmnprtv'.charAt(rank % 14) + 'aeiou'.charAt(rank % 5);
    }
    return `${word}n`;
  };
}
