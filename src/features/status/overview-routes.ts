import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { ChatView, viewOfChat } from '../../core/chats/chats.ts';
import { lastActivity } from '../../core/chats/listing.ts';
import type { Core } from '../../core/core.ts';
import { maySeeAgent, maySeeChat } from '../../core/people/access.ts';
import type { OpenTurns } from '../../core/turns/counts.ts';
import { countOpenTurns } from '../../core/turns/counts.ts';
import { unreadOf } from '../../core/turns/inbox.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { nextWakeUps } from '../plans/index.ts';

const AgentOverview = z.object({
  agentId: z.string(),
  running: z.int(),
  queued: z.int(),
  awaitingApproval: z.int(),
  lastActiveAt: z.iso.datetime().nullable(),
  nextWakeUpAt: z.iso.datetime().nullable().describe('For a member, of their own plans'),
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

export function overviewRoutes(deps: Core): Route[] {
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
        const ownerId = user.role === 'admin' ? undefined : user.id;
        const page = pageOfAll(
          deps.agents.list().filter((agent) => maySeeAgent(user, agent)),
          query,
        );
        const [open, activity, wakeUps] = await Promise.all([
          countOpenTurns(db, ownerId),
          lastActivity(
            db,
            page.items.map(({ id }) => id),
            ownerId,
          ),
          nextWakeUps(db, ownerId),
        ]);

        return mapPage(page, ({ id }) => {
          const own = open.filter(({ agentId }) => agentId === id);
          const countOf = (matches: (turns: OpenTurns) => boolean): number =>
            own.filter(matches).reduce((sum, { count }) => sum + count, 0);

          return {
            agentId: id,
            running: countOf(({ state }) => state === 'running'),
            queued: countOf(({ state }) => state === 'queued'),
            awaitingApproval: countOf(({ waitKind }) => waitKind === 'approval'),
            lastActiveAt: isoTime(activity.get(id) ?? null),
            nextWakeUpAt: isoTime(wakeUps.get(id) ?? null),
          };
        });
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
