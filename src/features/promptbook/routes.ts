import * as z from 'zod';
import { hashOf } from '../../core/people/credentials.ts';
import { setPassword } from '../../core/people/passwords.ts';
import { userNamed } from '../../core/people/roster.ts';
import { Fault } from '../../base/errors.ts';
import { readJson, validate } from '../../http/body.ts';
import { type HttpContext, type Route, route } from '../../http/route.ts';
import { applyCommand, plannedMessagesOf } from './commands.ts';
import { authorOf, livePlans } from '../plans/plan.ts';
import type { Projects } from '../projects/projects.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import type { Core, Feature } from '../feature.ts';
import { describePromptbook, PASSWORD_VARIABLE, TOKEN_VARIABLE } from './variables.ts';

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

/** What scripts written for Promptbook's Agents Server expect of it. */
export function promptbookFeature(core: Core): Feature {
  const { config, log } = core;

  return {
    routes: launcherRoutes(core),
    nodeRoutes: [plannedMessagesRoute(core)],

    async start() {
      if (config.role !== 'server') return;

      for (const line of describePromptbook(config.environment(), config.sources)) log.info(line);
      const password = config.environment()[PASSWORD_VARIABLE];
      if (!password?.trim()) return;

      const admin = await userNamed(core.db, 'admin');
      if (admin) await setPassword(core.db, admin.id, password);
      else log.warn(`${PASSWORD_VARIABLE} has no effect, since there is no user "admin". Remove it.`);
    },
  };
}

function launcherRoutes({ config, settings, db }: Core): Route[] {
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
        const open = db.sql
          .selectFrom('turns')
          .select('id')
          .where('endedAt', 'is', null)
          .where('state', '!=', 'waiting');
        return (await open.limit(1).executeTakeFirst()) ? ({ ok: true } as const) : c.body(null, 204);
      },
    }),
  ];
}

function plannedMessagesRoute(core: Core): Route {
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

      const plannedMessages = plannedMessagesOf(await livePlans(core.db, attempt.agent.id));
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
