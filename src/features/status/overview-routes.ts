import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { lastActivity } from '../../core/chats/listing.ts';
import type { Core } from '../../core/core.ts';
import { Need } from '../../core/needs.ts';
import { maySeeAgent } from '../../core/people/access.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { AgentStatus, statusOf } from './agent-status.ts';
import { InboxItem, inboxOf } from './inbox.ts';

const AgentOverview = AgentStatus.extend({ lastActiveAt: z.iso.datetime().nullable() });
export type AgentOverview = z.infer<typeof AgentOverview>;

/** `onLook` is called when someone asks how the agents are. */
export function overviewRoutes(core: Core, onLook: () => void): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/overview',
      summary:
        "Say what each agent is doing, what it waits for and when it wakes. For a member, only that member's chats and plans count",
      access: 'member',
      query: Paging,
      answer: PageOf(AgentOverview),
      async handle({ user, query }) {
        onLook();
        const memberId = user.role === 'admin' ? undefined : user.id;
        const visible = core.agents.list().filter((agent) => maySeeAgent(user, agent));
        const { items: agents, next } = pageOfAll(visible, query);
        const ids = agents.map(({ id }) => id);
        const [{ statuses }, activity] = await Promise.all([
          statusOf(core, agents, memberId),
          lastActivity(core.db, ids, memberId),
        ]);

        const items = statuses.map((it) => ({
          ...it,
          lastActiveAt: isoTime(activity.get(it.agentId) ?? null),
        }));
        return { items, next };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/needs',
      summary: 'List everything that the caller should act on or know of',
      access: 'member',
      query: Paging,
      answer: PageOf(Need),
      handle: async ({ user, query }) => pageOfAll(await core.needs.of(user), query),
    }),

    route({
      method: 'GET',
      path: '/api/v1/inbox',
      summary: 'List the chats with unread failures or reports: the latest 50 of each kind',
      access: 'member',
      query: Paging,
      answer: PageOf(InboxItem),
      handle: async ({ user, query }) => pageOfAll(await inboxOf(core, user), query),
    }),
  ];
}
