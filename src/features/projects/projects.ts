import { join } from 'node:path';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { type Attempt, defineTool, type Tool } from '../../core/runner/ability.ts';
import { unlessAborted } from '../../process/abortable.ts';
import { checkoutsOf } from './checkouts/checkout.ts';
import { DEV_COMMAND, devScriptOf, noDevScript } from './dev-server.ts';
import { type Project, pathOf, requireProject } from './folder.ts';
import type { Recipe } from './runtime.ts';
import type { Runtimes } from './runtimes.ts';

interface ProjectsDeps {
  runtimes: Runtimes;
  /** A worker serves no people, so nobody could visit a process on it. */
  isWorker: boolean;
  url(): string;
}

const ProjectStop = z.object({
  name: z
    .string()
    .max(255)
    .describe('Its folder under projects/, or the name of a project that you have a checkout of'),
});
const ProjectStart = ProjectStop.extend({
  mode: z.enum(['static', 'dev']).optional().describe('By default dev, if its package.json has a dev script'),
});

/** The link is the app's own, so it checks who follows it before sending them on to the project's origin. */
export function linkOf(baseUrl: string, { agent, name }: Project): string {
  return `${baseUrl}/api/v1/agents/${encodeURIComponent(agent.id)}/projects/${encodeURIComponent(name)}/open${agent.memberId ? `?member=${agent.memberId}` : ''}`;
}

/** Serves what an agent has made. */
export class Projects {
  readonly tools: Tool[] = [
    defineTool({
      name: 'project_start',
      description:
        'Serves a folder of projects/ in your workspace, where your lasting work belongs, and returns a link for the user. ' +
        'It serves the files, or runs "npm run dev", which must listen on $HOST and $PORT.',
      input: ProjectStart,
      run: async ({ name, mode }, attempt) => {
        const { url, kind } = await this.start(attempt, name, mode);
        return { url, kind };
      },
    }),
    defineTool({
      name: 'project_stop',
      description: 'Stops serving a project. Its files stay.',
      input: ProjectStop,
      run: async ({ name }, attempt) =>
        (await this.stop(attempt, name)) ? 'Stopped.' : 'It was not running here.',
    }),
  ];

  constructor(private readonly deps: ProjectsDeps) {}

  async start(
    attempt: Attempt,
    name: string,
    kind?: Recipe['kind'],
  ): Promise<{ url: string; kind: Recipe['kind']; port: number }> {
    const project = requireProject(attempt.agent, name);
    if (attempt.agent.definition.projects.some((it) => it.name === project.name)) {
      project.folder = join(checkoutsOf(attempt.turn), project.name);
    }
    const recipe = await this.#recipeOf(attempt, project, kind);

    attempt.signal.throwIfAborted();
    const starting = this.deps.runtimes.start(project, recipe);
    const { gateway, port = gateway.port } = await unlessAborted(starting, attempt.signal);
    return { url: linkOf(this.deps.url(), project), kind: recipe.kind, port };
  }

  /** Says whether it was being served. */
  async stop({ agent }: Attempt, name: string): Promise<boolean> {
    const { runtimes } = this.deps;
    const project = runtimes.find(agent, name);

    const wasServed = runtimes.kindOf(project) !== undefined;
    await runtimes.stop(project);
    return wasServed;
  }

  async #recipeOf(attempt: Attempt, project: Project, kind?: Recipe['kind']): Promise<Recipe> {
    const script = kind === 'static' || kind === 'port' ? undefined : await devScriptOf(project);
    if (kind === 'static' || (!kind && !script)) return { kind: 'static' };

    if (this.deps.isWorker) {
      throw new Fault(
        'unavailable',
        'on_a_worker',
        'This turn runs on a worker, which people cannot visit. Build the project, and use the mode "static".',
      );
    }
    if (kind === 'port' && attempt.confinement) {
      throw new Fault(
        'unavailable',
        'in_a_sandbox',
        'Nobody can visit a port inside the sandbox. Give the project a "dev" script, and start it in the mode "dev".',
      );
    }
    if (kind === 'port') return { kind };

    if (!script) throw noDevScript(project);

    const input = { command: DEV_COMMAND, folder: pathOf(project), script };
    const decision = await attempt.approve({
      kind: 'command',
      command: DEV_COMMAND,
      tool: 'project_start',
      input,
    });
    if (!decision.allowed) throw new Fault('forbidden', 'not_permitted', decision.reason);
    return { kind: 'dev', script, confinement: attempt.confinement };
  }
}
