import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';

const TERM_COUNTS = `
create table "knowledgeTermCounts" (
  "sourceId" text not null references "knowledgeSources" on delete cascade,
  term text not null,
  passages integer not null,
  primary key ("sourceId", term)
);
`;

/** Every document counts as changed, and keeps its text until it has been read again. */
const INDEX_AGAIN = `
update "knowledgeDocuments" set stamp = '';

update "knowledgeSources" set state = 'indexing';
`;

export const KNOWLEDGE_MIGRATIONS: Migration[] = [
  (tx) => runScript(tx, `${TERM_COUNTS}\n${INDEX_AGAIN}`),
  // Superscripts and struck-out text are marked, links are absolute, and a document with no text fails.
  (tx) => runScript(tx, INDEX_AGAIN),
];
