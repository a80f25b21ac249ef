import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import { hashOf } from '../../core/people/credentials.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import { hasTurnIn } from '../../core/turns/queries.ts';
import { readJson, validate } from '../../http/body.ts';
import { type HttpContext, type Route, route } from '../../http/route.ts';
import { authorOf, plansInSight } from '../plans/index.ts';
import type { Projects } from '../projects/index.ts';
import { applyCommand, plannedMessagesOf } from './commands.ts';
import { TOKEN_VARIABLE } from './variables.ts';

const TOKEN_HEADER = 'x-user-chat-worker-token';
const FOR_LAUNCHER = {
  access: 'anyone',
  headers: { [TOKEN_HEADER]: `The value of ${TOKEN_VARIABLE}` },
} as const;
const FOR_HARNESS = { access: 'anyone', headers: { [TOKEN_HEADER]: "A running turn's token" } } as const;

const OfAgent = z.object({ agentPermanentId: z.string().optional() });
const PlanCommand = OfAgent.extend({ action: z.enum(['set', 'update', 'cancel', 'list']) }).loose();
const RuntimeCommand = OfAgent.extend({
  action: z.enum(['start', 'start_static_server', 'start_dev_server', 'assign_port', 'terminate']),
  projectName: z.string().max(255),
});
const RUNTIME_KINDS = {
  start: undefined,
  start_static_server: 'static',
  start_dev_server: 'dev',
  assign_port: 'port',
} as const;

export function launcherRoutes({ config, settings, db }: Core): Route[] {
  const requireToken = (c: HttpContext): void => {
    const [given, configured] = [c.req.header(TOKEN_HEADER), config.environment()[TOKEN_VARIABLE]?.trim()];
    if (!given || !configured || hashOf(given) !== hashOf(configured)) {
      throw refusal(`the value of ${TOKEN_VARIABLE}`);
    }
  };

  return [
    route({
      ...FOR_LAUNCHER,
      method: 'GET',
      path: '/api/internal/agent-runner-limits',
      summary: 'For Promptbook scripts: read the limits',
      answer: z.object({ maxFailedAttempts: z.int(), maxParallelMessages: z.int() }),
      handle({ c }) {
        requireToken(c);
        return {
          maxFailedAttempts: settings.current.maxAttempts,
          maxParallelMessages: settings.current.maxParallel,
        };
      },
    }),

    route({
      ...FOR_LAUNCHER,
      method: 'POST',
      path: '/api/internal/user-chat-jobs/run',
      summary:
        'For Promptbook scripts: 204 if no turn is queued or running. Turns run without being asked to',
      answer: z.object({ ok: z.literal(true) }),
      async handle({ c }) {
        requireToken(c);
        return (await hasTurnIn(db, ['queued', 'running'])) ? ({ ok: true } as const) : c.body(null, 204);
      },
    }),
  ];
}

export function plannedMessagesRoute(core: Core): Route {
  return route({
    ...FOR_HARNESS,
    method: 'POST',
    path: '/api/internal/agent-goal-chat-planned-messages',
    summary: "For Promptbook scripts: set, update, cancel or list the plans of the turn's agent",
    async handle({ c }) {
      const [attempt, command] = await readCommand(core, c, PlanCommand);
      const done =
        command.action === 'list'
          ? undefined
          : await attempt.write((tx) => applyCommand(tx, core, authorOf(attempt), command));

      const plannedMessages = plannedMessagesOf(await plansInSight(core.db, attempt.agent));
      return c.json({ timeoutId: done?.plan.id, warning: done?.warning, plannedMessages });
    },
  });
}

export function projectRuntimesRoute(core: Core, projects: Projects): Route {
  return route({
    ...FOR_HARNESS,
    method: 'POST',
    path: '/api/internal/agent-project-runtimes',
    summary: "For Promptbook scripts: start or stop a project of the turn's agent",
    answer: z.object({ runtime: z.object({ url: z.string(), port: z.int() }).nullable() }),
    async handle({ c }) {
      const [attempt, { action, projectName }] = await readCommand(core, c, RuntimeCommand);
      if (action === 'terminate') return projects.stop(attempt, projectName).then(() => ({ runtime: null }));

      const { url, port } = await projects.start(attempt, projectName, RUNTIME_KINDS[action]);
      return { runtime: { url, port } };
    },
  });
}

/** The token is checked before the body is read, and opens only its own agent. */
async function readCommand<Command extends z.infer<typeof OfAgent>>(
  { sessions }: Core,
  c: HttpContext,
  schema: z.ZodType<Command>,
): Promise<[Attempt, Command]> {
  const attempt = sessions.attemptOf(c.req.header(TOKEN_HEADER) ?? '');
  if (!attempt) throw refusal(`a running turn's token, which its harness finds in ${TOKEN_VARIABLE},`);

  const command = validate(schema, await readJson(c.env.incoming), 'body');
  const { id, slug } = attempt.agent;
  if ([id, slug, undefined].includes(command.agentPermanentId)) return [attempt, command];
  throw new Fault(
    'forbidden',
    'wrong_agent',
    `This token is only for the agent ${id}. Give that as "agentPermanentId".`,
  );
}

function refusal(token: string): Fault {
  return new Fault(
    'unauthenticated',
    'unauthenticated',
    `This needs ${token} in the header ${TOKEN_HEADER}.`,
  );
}
