import { open } from 'node:fs/promises';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { KnowledgeSource } from '../../book/definition.ts';
import { tidy } from '../../book/tidy.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import { agentFor } from '../../core/people/access.ts';
import { PageOf } from '../../db/paging.ts';
import { sendDownload } from '../../http/download.ts';
import { type Route, route } from '../../http/route.ts';
import { type Document, documentsOf } from './documents.ts';
import { Excerpt, excerptOf, Place } from './excerpt.ts';
import { filesOf } from './files.ts';
import { sourcesOf } from './names.ts';
import { HITS_PER_SEARCH, search } from './search.ts';
import { idOf } from './source.ts';
import { unknownDocument } from './uploads.ts';

const Name = z.string().describe('As it is cited. The folders may be left out where that is clear');

const HitView = z.object({ source: z.string(), page: z.int().nullable(), text: z.string() });
export type HitView = z.infer<typeof HitView>;

const ExcerptView = Excerpt.extend({ name: z.string(), isFile: z.boolean() });
export type ExcerptView = z.infer<typeof ExcerptView>;

/** Whoever may chat with an agent may read its knowledge, since the agent would tell them any of it. */
export function readingRoutes(core: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/knowledge/search',
      summary: "Search an agent's knowledge, as the agent does",
      access: 'member',
      query: z.object({ q: z.string().max(2000) }),
      answer: PageOf(HitView),
      async handle({ user, params, query }) {
        const knowledge = sourcesOf(agentFor(core, user, params.agent).definition);
        const hits = await search(core.db, knowledge.map(idOf), query.q, HITS_PER_SEARCH);
        return { items: hits.map(({ source, page, text }) => ({ source, page, text })), next: null };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/knowledge/text',
      summary: "Read a document's text at a page, or at the passage nearest to some words",
      access: 'member',
      query: Place.extend({ name: Name }),
      answer: ExcerptView,
      async handle({ user, params, query }) {
        const { source, document } = await cited(core, agentFor(core, user, params.agent), query.name);
        return {
          name: document.name,
          isFile: source.kind === 'path',
          ...(await excerptOf(core.db, document, query)),
        };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/knowledge/file',
      summary: "Download a document's file",
      access: 'member',
      query: z.object({ name: Name }),
      async handle({ user, params, query, c }) {
        const { source, document } = await cited(core, agentFor(core, user, params.agent), query.name);
        const file = (await filesOf(core.config.projectDir, source)).find(
          ({ name }) => name === document.name,
        );
        if (!file) throw unknownDocument(query.name);

        return sendDownload(c, await open(file.path), file.name);
      },
    }),
  ];
}

interface Cited {
  source: KnowledgeSource;
  document: Document;
}

/** A model may shorten a name, or give that of the copy in its workspace. */
async function cited({ db }: Core, agent: Agent, given: string): Promise<Cited> {
  const all: Cited[] = [];
  for (const source of sourcesOf(agent.definition)) {
    for (const document of await documentsOf(db, idOf(source))) {
      if (document.isLive) all.push({ source, document });
    }
  }

  const name = tidy(given);
  const ending = `/${name.replace(/^knowledge\//, '').replace(/(?<=\.\w+)\.txt$/, '')}`.toLowerCase();
  const near = all.filter(({ document }) => `/${document.name}`.toLowerCase().endsWith(ending));

  const exact = all.find(({ document }) => document.name === name);
  if (!exact && near.length > 1) throw unclear(given, near);

  const found = exact ?? near[0];
  if (!found) throw unknownDocument(given);
  return found;
}

function unclear(given: string, candidates: Cited[]): Fault {
  const names = clip(candidates.map(({ document }) => document.name).join(', '), 400);
  const message = `Several documents are named "${clip(given, 200)}": ${names}. Ask the agent which one it means.`;
  return new Fault('not-found', 'unknown_document', message);
}
