import * as z from 'zod';
import { agentFor } from '../../core/people/access.ts';
import { PageOf, Paging, pageOfAll } from '../../http/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { Knowledge } from './ability.ts';
import { Indexers } from './indexers.ts';
import { labelOf, statusesOf } from './source.ts';
import type { Core, Feature } from '../feature.ts';

const SourceView = z
  .object({
    source: z.string().describe('A URL, or a path from the project folder'),
    state: z.string().describe('indexing, ready or failed'),
    files: z.int(),
    indexedFiles: z.int(),
    error: z.string().nullable().describe('Why it failed or, if it is ready, which files were left out'),
  })
  .meta({ id: 'KnowledgeSource' });

export function knowledgeFeature(core: Core): Feature {
  const { db, clock, log, agents, config } = core;
  const deps = { db, clock, log, agents, projectDir: config.projectDir };
  const indexers = new Indexers(deps);

  return {
    ability: new Knowledge({ ...deps, indexers }),
    routes: [sourcesRoute(core)],
    start() {
      // A server that lasts for one command indexes only what its turns need.
      if (config.role !== 'private') indexers.followAgents();
    },
    stop: () => indexers.stop(),
  };
}

function sourcesRoute(core: Core): Route {
  return route({
    method: 'GET',
    path: '/api/v1/agents/:agent/knowledge',
    summary: "List an agent's sources of knowledge, with the state of their indexing",
    access: 'member',
    query: Paging,
    answer: PageOf(SourceView),
    async handle({ user, params, query }) {
      const { items, next } = pageOfAll(agentFor(core, user, params.agent).definition.knowledge, query);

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
