import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function knowledge(tx: Tx): Promise<void> {
  return runScript(tx, [SOURCES, tx.dialect === 'sqlite' ? SQLITE : POSTGRES, BY_DOCUMENT].join('\n'));
}

const SOURCES = `
create table "knowledgeSources" (
  id text primary key,
  state text not null,
  files integer not null,
  "indexedFiles" integer not null,
  error text,
  "smallText" text,
  revision text,
  "leasedBy" text,
  "leasedUntil" bigint not null
);

create table "knowledgeDocuments" (
  id text primary key,
  "sourceId" text not null,
  name text not null,
  stamp text not null,
  "isLive" integer not null,
  "isConverted" integer not null,
  length integer not null,
  "indexedAt" bigint not null,
  error text
);

create index "knowledgeDocumentsBySource" on "knowledgeDocuments" ("sourceId");
`;

const SQLITE = `
create table "knowledgePassages" (
  id integer primary key,
  "documentId" text not null,
  position integer not null,
  page integer,
  text text not null
);

create virtual table "knowledgeTerms" using fts5 (
  terms, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii'
);

create trigger "knowledgeTermsGo" after delete on "knowledgePassages" begin
  delete from "knowledgeTerms" where rowid = old.id;
end;
`;

// Every search would read the whole list of pending entries, so it is kept short.
const POSTGRES = `
create table "knowledgePassages" (
  id bigint generated always as identity primary key,
  "documentId" text not null,
  position integer not null,
  page integer,
  text text not null,
  "sourceId" text not null,
  terms tsvector not null
);

create index "knowledgeTerms" on "knowledgePassages" using gin (terms) with (gin_pending_list_limit = 512);
`;

const BY_DOCUMENT = `
create index "knowledgePassagesByDocument" on "knowledgePassages" ("documentId", position);
`;
