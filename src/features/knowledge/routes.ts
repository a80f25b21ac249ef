import * as z from 'zod';
import type { Core } from '../../core/core.ts';
import { agentFor } from '../../core/people/access.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import type { Route } from '../../http/route.ts';
import { route } from '../../http/route.ts';
import { sourcesOf } from './names.ts';
import { labelOf, statusesOf } from './source.ts';

const SourceView = z
  .object({
    source: z.string().describe('A URL, or a path from the project folder'),
    state: z.string().describe('indexing, ready or failed'),
    files: z.int(),
    indexedFiles: z.int(),
    error: z.string().nullable().describe('Why it failed or, if it is ready, which files were left out'),
  })
  .meta({ id: 'KnowledgeSource' });
export type SourceView = z.infer<typeof SourceView>;

export function sourcesRoute(core: Core): Route {
  return route({
    method: 'GET',
    path: '/api/v1/agents/:agent/knowledge',
    summary: "List an agent's sources of knowledge, with the state of their indexing",
    access: 'member',
    query: Paging,
    answer: PageOf(SourceView),
    async handle({ user, params, query }) {
      const { items, next } = pageOfAll(sourcesOf(agentFor(core, user, params.agent).definition), query);

      const views = (await statusesOf(core.db, items)).map(
        ({ source, state, files, indexedFiles, error }) => ({
          source: labelOf(source),
          state,
          files,
          indexedFiles,
          error,
        }),
      );
      return { items: views, next };
    },
  });
}
