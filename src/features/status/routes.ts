import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { packageVersion } from '../../base/package.ts';
import { HoldView, viewOfHold } from '../../core/accounts/holds.ts';
import { DiagnosticView } from '../../core/agents/diagnostic-view.ts';
import type { Core } from '../../core/core.ts';
import type { User } from '../../core/people/users.ts';
import { Limits } from '../../core/settings.ts';
import { describeDefault, HarnessSummary } from '../../harness/summary.ts';
import { type Route, route } from '../../http/route.ts';

const ServerView = z
  .object({
    version: z.string(),
    url: z.string(),
    isDemo: z.boolean().describe('Replies come from a script, not from a model'),
    isPaused: z.boolean(),
    timeZone: z.string(),
    harness: HarnessSummary.nullable().describe('What answers a book with no HARNESS'),
    holds: z.array(HoldView),
    brokenBooks: z
      .array(z.object({ path: z.string(), diagnostics: z.array(DiagnosticView) }))
      .describe('For admins'),
  })
  .meta({ id: 'Server' });
export type ServerView = z.infer<typeof ServerView>;

const LimitsView = Limits.extend({ pinned: z.array(z.string()).describe('Those set by a flag or variable') });
export type LimitsView = z.infer<typeof LimitsView>;

export function brokenBooksOf({ bookshelf }: Core): ServerView['brokenBooks'] {
  return [...bookshelf.diagnostics]
    .filter(([, diagnostics]) => diagnostics.some(({ severity }) => severity === 'error'))
    .map(([path, diagnostics]) => ({ path, diagnostics }));
}

async function viewOfServer(deps: Core, user: User): Promise<ServerView> {
  await deps.worker.harnessesChecked();
  return {
    version: packageVersion(),
    url: deps.url(),
    isDemo: deps.site.demo,
    isPaused: deps.settings.current.isPaused,
    timeZone: deps.timeZone(),
    harness: await describeDefault(deps.harnesses),
    holds: deps.holds.active().map(viewOfHold),
    brokenBooks: user.role === 'admin' ? brokenBooksOf(deps) : [],
  };
}

export function serverRoutes(deps: Core): Route[] {
  const { settings } = deps;

  const viewOfLimits = (): LimitsView => ({
    ...Limits.parse(settings.current),
    pinned: Object.keys(settings.pinned),
  });

  const pausing = (['pause', 'resume'] as const).map((verb) =>
    route({
      method: 'POST',
      path: `/api/v1/${verb}`,
      summary: verb === 'pause' ? 'Stop starting turns, until resumed' : 'Start turns again',
      access: 'admin',
      answer: ServerView,
      async handle({ user }) {
        await settings.change({ isPaused: verb === 'pause' });
        return viewOfServer(deps, user);
      },
    }),
  );

  return [
    route({
      method: 'GET',
      path: '/api/v1/server',
      summary: "Read the server's state: its harness, holds and broken books",
      access: 'member',
      answer: ServerView,
      handle: ({ user }) => viewOfServer(deps, user),
    }),
    ...pausing,

    route({
      method: 'DELETE',
      path: '/api/v1/holds',
      summary: "Lift every hold, or one account's, or one of its models'",
      access: 'admin',
      query: z.object({ account: z.string().optional(), model: z.string().optional() }),
      handle: ({ query }) => deps.holds.lift(query),
    }),

    route({
      method: 'GET',
      path: '/api/v1/limits',
      summary: 'Read the limits',
      access: 'admin',
      answer: LimitsView,
      handle: viewOfLimits,
    }),

    route({
      method: 'PATCH',
      path: '/api/v1/limits',
      summary: 'Change limits, at once and lastingly',
      access: 'admin',
      body: Limits.partial().strict(),
      answer: LimitsView,
      async handle({ body }) {
        const pinned = Object.keys(body).find((name) => name in settings.pinned);
        if (pinned) {
          throw new Fault(
            'conflict',
            'limit_pinned',
            `${pinned} is set by a flag or variable. Restart the server without it first.`,
          );
        }

        await settings.change(body);
        return viewOfLimits();
      },
    }),
  ];
}
