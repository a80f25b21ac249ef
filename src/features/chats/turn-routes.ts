import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { ToolCall, toolCallsOf } from '../../core/chats/tool-calls.ts';
import type { Core } from '../../core/core.ts';
import { agentFor, maySeeChat, turnFor } from '../../core/people/access.ts';
import { allUsers } from '../../core/people/roster.ts';
import { letGoOn } from '../../core/spend/stop.ts';
import { attemptsOf } from '../../core/turns/attempts.ts';
import { retry, stopWork } from '../../core/turns/end.ts';
import { onBehalfOf } from '../../core/turns/on-behalf.ts';
import { listTurns } from '../../core/turns/queries.ts';
import { type Turn, TurnError, TurnView, viewOfTurn } from '../../core/turns/turn.ts';
import { PageOf, Paging, pageOf, readCursor } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';

export const TurnDetail = TurnView.extend({
  partialText: z.string().nullable().describe('What an unanswered turn had said'),
  toolCalls: z.array(ToolCall).describe('Those of an unanswered turn. Once there is a reply, they are on it'),
}).meta({ id: 'Turn' });
export type TurnDetail = z.infer<typeof TurnDetail>;

const AttemptView = z.object({
  number: z.int(),
  outcome: z
    .string()
    .describe('Spent: answered, failed, cancelled, lost. Not spent: stopped, held, parked, capped, afresh'),
  harness: z.string().nullable(),
  error: TurnError.nullable(),
  startedAt: z.iso.datetime(),
  endedAt: z.iso.datetime(),
});
export type AttemptView = z.infer<typeof AttemptView>;

const ListedTurn = TurnView.extend({
  agentName: z.string(),
  person: z.string().nullable().describe('Who wrote the message, or for whom the work was done'),
});
export type ListedTurn = z.infer<typeof ListedTurn>;

export function detailOf({ gate }: Core, turn: Turn, toolCalls: ToolCall[]): TurnDetail {
  return {
    ...gate.explain(viewOfTurn(turn)),
    partialText: turn.partialText,
    toolCalls: turn.state === 'answered' ? [] : toolCalls,
  };
}

export function turnRoutes(deps: Core): Route[] {
  const { db } = deps;

  const describe = async (turn: Turn | undefined): Promise<TurnDetail> => {
    if (!turn) throw new Fault('not-found', 'unknown_turn', 'The turn was deleted with its chat.');
    return detailOf(deps, turn, (await toolCallsOf(db, [turn.id])).get(turn.id) ?? []);
  };

  return [
    route({
      method: 'GET',
      path: '/api/v1/turns',
      summary: 'List turns, newest first',
      access: 'member',
      query: Paging.extend({
        agent: z.string().optional(),
        state: z
          .enum(['open', 'stopped', 'answered', 'failed', 'cancelled'])
          .optional()
          .describe('open: queued, running or waiting. stopped: at a ceiling, until an admin lets it go on'),
      }),
      answer: PageOf(ListedTurn),
      async handle({ user, query }) {
        const agentId = query.agent && agentFor(deps, user, query.agent).id;

        const ownerId = user.role === 'admin' ? undefined : user.id;
        const { items, next } = await listTurns(db, { agentId, state: query.state, ownerId }, query);
        const names = new Map((await allUsers(db)).map(({ id, name }) => [id, name]));
        return {
          items: items
            .filter((row) => maySeeChat(deps, user, row))
            .map((turn) => ({
              ...deps.gate.explain(viewOfTurn(turn)),
              agentName: deps.agents.nameOf(turn.agentId),
              person: turn.userId && (names.get(turn.userId) ?? 'a removed user'),
            })),
          next,
        };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/turns/:id',
      summary: 'Read a turn',
      access: 'member',
      answer: TurnDetail,
      handle: async ({ user, params }) => describe(await turnFor(deps, user, params.id)),
    }),

    route({
      method: 'GET',
      path: '/api/v1/turns/:id/attempts',
      summary: "List a turn's ended attempts",
      access: 'member',
      query: Paging,
      answer: PageOf(AttemptView),
      async handle({ user, params, query }) {
        const { id } = await turnFor(deps, user, params.id);
        const [after = 0] = readCursor(query) ?? [];
        const rows = await attemptsOf(db, id, { after, limit: query.limit + 1 });

        const views = rows.map(
          ({ number, outcome, harness, errorCode, errorMessage, startedAt, endedAt }) => {
            const error = errorCode === null ? null : { code: errorCode, message: errorMessage ?? '' };
            return {
              number,
              outcome,
              harness,
              error,
              startedAt: isoTime(startedAt),
              endedAt: isoTime(endedAt),
            };
          },
        );
        return pageOf(views, query.limit, ({ number }) => [number, '']);
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/turns/:id/cancel',
      summary:
        'Cancel a turn and all that came of it. One that has ended stays as it is, but what it handed over or asked is stopped',
      access: 'member',
      answer: TurnDetail,
      async handle({ user, params }) {
        const { id } = await turnFor(deps, user, params.id);
        return describe(await db.write((tx) => stopWork(tx, id)));
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/turns/:id/retry',
      summary: 'Queue a failed or cancelled turn again, last in its chat',
      access: 'member',
      answer: TurnDetail,
      async handle({ user, params }) {
        const { id } = await turnFor(deps, user, params.id);
        return describe(await db.write((tx) => onBehalfOf(tx, user, () => retry(tx, id))));
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/turns/:id/continue',
      summary: 'Let a turn that waits at a budget or a ceiling go on, and spend that amount once more',
      access: 'admin',
      answer: TurnDetail,
      async handle({ user, params }) {
        const { id } = await turnFor(deps, user, params.id);
        return describe(await db.write((tx) => letGoOn(tx, id)));
      },
    }),
  ];
}
