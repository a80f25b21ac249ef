import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { findVersion, versionsBefore } from '../../core/agents/versions.ts';
import type { Core } from '../../core/core.ts';
import { agentFor } from '../../core/people/access.ts';
import { mapPage, PageOf, Paging, pageOf, pageOfAll, readCursor } from '../../db/paging.ts';
import { validate } from '../../http/body.ts';
import { type Route, route } from '../../http/route.ts';
import { replacedOf } from './replaced.ts';

const VersionSummary = z.object({ version: z.int(), createdAt: z.iso.datetime() });
export type VersionSummary = z.infer<typeof VersionSummary>;

const VersionView = VersionSummary.extend({ source: z.string() });
export type VersionView = z.infer<typeof VersionView>;

const ReplacedView = z.object({ id: z.string(), source: z.string(), createdAt: z.iso.datetime() });
export type ReplacedView = z.infer<typeof ReplacedView>;

const VersionNumber = z.coerce.number().pipe(z.int32());

export function versionRoutes(deps: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/books/replaced',
      summary: 'List the latest texts of a book that had errors when they were saved over, newest first',
      access: 'admin',
      query: Paging.extend({ path: z.string().max(1024) }),
      answer: PageOf(ReplacedView),
      async handle({ query: { path, ...paging } }) {
        const agentId = deps.agents.list().find((agent) => agent.path === path)?.id ?? null;
        const page = pageOfAll(await replacedOf(deps.db, { agentId, path }), paging);
        return mapPage(page, ({ id, source, createdAt }) => ({ id, source, createdAt: isoTime(createdAt) }));
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/versions',
      summary: "List the recorded versions of an agent's book, newest first",
      access: 'admin',
      query: Paging,
      answer: PageOf(VersionSummary),
      async handle({ user, params, query }) {
        const agent = agentFor(deps, user, params.agent);
        const [before = agent.version + 1] = readCursor(query) ?? [];
        const rows = await versionsBefore(
          deps.db,
          agent.id,
          validate(VersionNumber, before, 'cursor'),
          query.limit + 1,
        );

        const page = pageOf(rows, query.limit, ({ version }) => [version, '']);
        return mapPage(page, (row) => ({ ...row, createdAt: isoTime(row.createdAt) }));
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/versions/:version',
      summary: 'Read a version. To restore it, save its source',
      access: 'admin',
      answer: VersionView,
      async handle({ user, params }) {
        const agent = agentFor(deps, user, params.agent);
        const row = await findVersion(deps.db, agent.id, validate(VersionNumber, params.version, 'version'));

        if (row) return { ...row, createdAt: isoTime(row.createdAt) };
        throw new Fault(
          'not-found',
          'unknown_version',
          `${agent.name} has versions 1 to ${agent.version}. Name one of them.`,
        );
      },
    }),
  ];
}
