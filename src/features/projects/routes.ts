import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import { maySeeAgent } from '../../core/people/access.ts';
import { Member, spaceFor } from '../../core/people/space.ts';
import type { User } from '../../core/people/users.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { isLoopback, secretOf } from '../../http/guard.ts';
import { type Route, route } from '../../http/route.ts';
import { devScriptOf, noDevScript } from './dev-server.ts';
import { hasFile, type Project, projectNames, requireProject } from './folder.ts';
import { linkOf } from './projects.ts';
import type { Runtimes } from './runtimes.ts';

const ProjectView = z
  .object({
    name: z.string(),
    runtime: z.object({ kind: z.string().describe('static, dev or port'), url: z.string() }).nullable(),
    crash: z.string().optional().describe('For admins: why its server ended by itself'),
    devScript: z.string().optional().describe('For admins: what starting it would run'),
  })
  .meta({ id: 'Project' });
export type ProjectView = z.infer<typeof ProjectView>;

export function projectRoutes(deps: Core, runtimes: Runtimes): Route[] {
  const placed = (project: Project): Project => ({ ...project, folder: runtimes.folderOf(project) });

  async function viewOf(project: Project, user: User): Promise<ProjectView> {
    const kind = runtimes.kindOf(project);
    const view = { name: project.name, runtime: kind ? { kind, url: linkOf(deps.url(), project) } : null };
    if (user.role !== 'admin') return view;

    // Starting it says what is wrong with a manifest that cannot be read.
    const devScript = await devScriptOf(placed(project)).catch(() => undefined);
    const crash = runtimes.crashOf(project);
    return { ...view, devScript, crash: crash && deps.harnesses.host.redactor.text(crash) };
  }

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
          runtimes.kindOf({ agent, name }) || runtimes.folderOf({ agent, name }) ? name : [],
        );
        const page = pageOfAll([...new Set([...projectNames(agent), ...served])].sort(), query);
        const items = page.items.map((name) => viewOf({ agent, name }, user));
        return { ...page, items: await Promise.all(items) };
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/projects/:name/start',
      summary: "Serve a project: its dev script, in the agent's sandbox, or else its files",
      access: 'admin',
      query: z.object({ member: Member }),
      body: z.strictObject({
        mode: z.enum(['static', 'dev']).optional().describe('By default dev, if it has a dev script'),
      }),
      answer: ProjectView,
      async handle({ params, query, body: { mode }, user }) {
        const project = placed(
          requireProject(await spaceFor(deps, user, params.agent, query.member), params.name),
        );
        if (!hasFile(project)) {
          const message = `${project.name} has no checkout to serve. Ask ${project.agent.name} to start it, in the chat whose work you want to see.`;
          throw new Fault('conflict', 'no_checkout', message);
        }

        const script = mode === 'static' ? undefined : await devScriptOf(project);
        if (!script && mode === 'dev') throw noDevScript(project);
        await runtimes.start(
          project,
          script
            ? { kind: 'dev', script, confinement: await deps.worker.confinementOf(project.agent) }
            : { kind: 'static' },
        );
        return viewOf(project, user);
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/agents/:agent/projects/:name/stop',
      summary: 'Stop serving a project. Its files stay',
      access: 'admin',
      query: z.object({ member: Member }),
      answer: ProjectView,
      async handle({ params: { agent: idOrSlug, name }, query, user }) {
        const project = runtimes.find(await spaceFor(deps, user, idOrSlug, query.member), name);
        await runtimes.stop(project);
        return viewOf(project, user);
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/projects/:name/open',
      summary: "Redirect a browser to a served project's own origin, and let it in there",
      access: 'member',
      query: z.object({ member: Member }),
      async handle({ params, query, user, c }) {
        try {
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
        } catch (error) {
          if (!(error instanceof Fault) || !c.req.header('accept')?.includes('text/html')) throw error;
          // A person has followed the link. An admin is taken to where the project can be started.
          if (error.code !== 'project_not_running' || user.role !== 'admin') {
            return c.text(error.message, error.kind === 'not-found' ? 404 : 503);
          }
          const search = new URLSearchParams({ tab: 'projects', ...query });
          return c.redirect(`/agents/${encodeURIComponent(params.agent)}/workspace?${search}`, 303);
        }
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
