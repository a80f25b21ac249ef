import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import { maySeeAgent } from '../../core/people/access.ts';
import { Member, spaceFor } from '../../core/people/space.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { isLoopback, secretOf } from '../../http/guard.ts';
import { type Route, route } from '../../http/route.ts';
import { projectNames, requireProject } from './folder.ts';
import { linkOf } from './projects.ts';
import type { Runtimes } from './runtimes.ts';

const ProjectView = z
  .object({
    name: z.string(),
    runtime: z.object({ kind: z.string().describe('static, dev or port'), url: z.string() }).nullable(),
  })
  .meta({ id: 'Project' });
export type ProjectView = z.infer<typeof ProjectView>;

export function projectRoutes(deps: Core, runtimes: Runtimes): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/projects',
      summary: "List an agent's projects, with a link to each that is served",
      access: 'member',
      query: Paging.extend({ member: Member }),
      answer: PageOf(ProjectView),
      async handle({ params, query, user }) {
        const agent = await spaceFor(
          deps,
          user,
          params.agent,
          user.role === 'member' ? user.id : query.member,
        );

        const served = agent.definition.projects.flatMap(({ name }) =>
          runtimes.kindOf({ agent, name }) ? name : [],
        );
        const names = [...new Set([...projectNames(agent), ...served])].sort();

        return mapPage(pageOfAll(names, query), (name): ProjectView => {
          const kind = runtimes.kindOf({ agent, name });
          return { name, runtime: kind ? { kind, url: linkOf(deps.url(), { agent, name }) } : null };
        });
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/projects/:name/open',
      summary: "Redirect a browser to a served project's own origin, and let it in there",
      access: 'member',
      query: z.object({ member: Member }),
      async handle({ params, query, user, c }) {
        const agent = await spaceFor(deps, user, params.agent, query.member);
        const { gateway } = await runtimes.visit(requireProject(agent, params.name));

        const secret = secretOf(c) ?? '';
        const entrance = gateway.admit(async () => {
          const visitor = await deps.authenticator.userOf(secret);
          return !!visitor && maySeeAgent(visitor, deps.agents.find(agent.id));
        });
        const host = hostOfPages(new URL(c.req.url).hostname, deps.site.host);
        return c.body(null, 303, {
          location: `http://${host}:${gateway.port}${entrance}`,
          'cache-control': 'no-store',
        });
      },
    }),
  ];
}

/** Loopback has two names. Under the one that the app is not using, pages are on another site than its cookie. */
function hostOfPages(appHost: string, boundHost: string): string {
  if (isLoopback(boundHost) && !isLoopback(appHost)) {
    const message = `A project has a port of its own on ${boundHost}, which a proxy does not carry. Open the link on the server's machine, or start the server with a --host that you can reach.`;
    throw new Fault('unavailable', 'project_unreachable', message);
  }

  const hasBothNames = ['127.0.0.1', '0.0.0.0', '::'].includes(boundHost);
  if (!isLoopback(appHost) || !hasBothNames) return appHost;
  return appHost === 'localhost' ? '127.0.0.1' : 'localhost';
}
