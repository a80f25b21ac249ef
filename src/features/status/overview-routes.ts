import * as z from 'zod';
import type { User } from '../../core/people/users.ts';
import { isoTime } from '../../base/clock.ts';
import { ChatView, viewOfChat } from '../../core/chats/chats.ts';
import type { Reader } from '../../db/tables.ts';
import { unreadOf } from '../../core/turns/inbox.ts';
import { maySeeAgent, maySeeChat } from '../../core/people/access.ts';
import type { HttpDeps } from '../../core/core.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../http/paging.ts';
import { type Route, route } from '../../http/route.ts';

const AgentOverview = z.object({
  agentId: z.string(),
  running: z.int(),
  queued: z.int(),
  awaitingApproval: z.int(),
  lastActiveAt: z.iso.datetime().nullable(),
  nextWakeUpAt: z.iso.datetime().nullable().describe('For admins'),
});
export type AgentOverview = z.infer<typeof AgentOverview>;

const InboxItem = z.object({
  kind: z.string().describe('failure, or report: the reply of an unattended turn'),
  chat: ChatView,
  count: z.int().describe('Unread turns of this kind in the chat, up to 100'),
  text: z.string().describe("The latest one's error, or the beginning of its reply"),
  endedAt: z.iso.datetime(),
  eventId: z.int().describe('Mark the chat read up to here to dismiss it'),
});
export type InboxItem = z.infer<typeof InboxItem>;

export function overviewRoutes(deps: HttpDeps): Route[] {
  const { db } = deps;

  return [
    route({
      method: 'GET',
      path: '/api/v1/overview',
      summary: "Say what each agent is doing. For a member, only that member's chats count",
      access: 'member',
      query: Paging,
      answer: PageOf(AgentOverview),
      async handle({ user, query }) {
        const [turns, activity, wakeUps] = await Promise.all([
          openTurns(db, user),
          lastActivity(db, user),
          nextWakeUps(db, user),
        ]);
        const visible = deps.agents.list().filter((agent) => maySeeAgent(user, agent));

        return mapPage(pageOfAll(visible, query), ({ id }) => ({
          agentId: id,
          ...(turns.get(id) ?? { running: 0, queued: 0, awaitingApproval: 0 }),
          lastActiveAt: isoTime(activity.get(id) ?? null),
          nextWakeUpAt: isoTime(wakeUps.get(id) ?? null),
        }));
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/inbox',
      summary: 'List the chats with unread failures or reports: the latest 50 of each kind',
      access: 'member',
      query: Paging,
      answer: PageOf(InboxItem),
      async handle({ user, query }) {
        const visible = (await unreadOf(db, user)).filter(({ chat }) => maySeeChat(deps, user, chat));

        return mapPage(pageOfAll(visible, query), ({ chat, endedAt, ...rest }) => ({
          ...rest,
          chat: viewOfChat(chat),
          endedAt: isoTime(endedAt),
          eventId: chat.lastEventId,
        }));
      },
    }),
  ];
}

type TurnCounts = Pick<AgentOverview, 'running' | 'queued' | 'awaitingApproval'>;

async function openTurns({ sql }: Reader, user: User): Promise<Map<string, TurnCounts>> {
  const rows = await sql
    .selectFrom('turns')
    .select(({ fn, eb }) => [
      'agentId',
      fn.countAll<number>().filterWhere('state', '=', 'running').as('running'),
      fn.countAll<number>().filterWhere('state', '=', 'queued').as('queued'),
      fn
        .countAll<number>()
        .filterWhere(eb('wait', 'like', '{"kind":"approval"%'))
        .as('awaitingApproval'),
    ])
    // By their own index, rather than by that of the agents, which holds every turn there ever was.
    .where('id', 'in', sql.selectFrom('turns').select('id').where('endedAt', 'is', null))
    .$if(user.role !== 'admin', (turns) => turns.where('userId', '=', user.id))
    .groupBy('agentId')
    .execute();
  return new Map(rows.map(({ agentId, ...counts }) => [agentId, counts]));
}

async function lastActivity({ sql }: Reader, user: User): Promise<Map<string, number | null>> {
  const rows = await sql
    .selectFrom('agents')
    .select(({ selectFrom }) => [
      'id',
      selectFrom('chats')
        .select('updatedAt')
        .whereRef('agentId', '=', 'agents.id')
        .where('lastEventId', '>', 0)
        .$if(user.role !== 'admin', (chats) => chats.where('ownerId', '=', user.id))
        .orderBy('updatedAt', 'desc')
        .limit(1)
        .as('at'),
    ])
    .execute();
  return new Map(rows.map(({ id, at }) => [id, at]));
}

async function nextWakeUps({ sql }: Reader, user: User): Promise<Map<string, number | null>> {
  if (user.role !== 'admin') return new Map();

  const rows = await sql
    .selectFrom('plans')
    .select(({ fn }) => ['agentId', fn.min('dueAt').as('at')])
    .where('dueAt', 'is not', null)
    .groupBy('agentId')
    .execute();
  return new Map(rows.map(({ agentId, at }) => [agentId, at]));
}
