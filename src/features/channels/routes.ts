import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { storable } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import { maySeeAgent } from '../../core/people/access.ts';
import { allUsers, knownUser } from '../../core/people/roster.ts';
import type { User } from '../../core/people/users.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { ConnectionView, listConnections } from './connections.ts';
import { issueCode, type Pairing, pairingsWhere, revoke } from './pairings.ts';
import { TITLES } from './services.ts';

const PairingCode = z.object({ code: z.string(), user: z.string(), expiresAt: z.iso.datetime() });
export type PairingCode = z.infer<typeof PairingCode>;

const PairingView = z
  .object({
    id: z.string(),
    user: z.string(),
    service: z.string().describe('telegram, slack or email'),
    title: z.string().describe("The service's name, as it is shown"),
    account: z.string().describe('Its name at the service, when it was paired'),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Pairing' });
export type PairingView = z.infer<typeof PairingView>;

export function channelRoutes(core: Core): Route[] {
  const { db } = core;

  async function codeFor({ id, name }: User): Promise<PairingCode> {
    const { code, expiresAt } = await db.write((tx) => issueCode(tx, id));
    return { code, user: name, expiresAt: isoTime(expiresAt) };
  }

  return [
    route({
      method: 'GET',
      path: '/api/v1/channels',
      summary: 'List the channels of the agents that you may see, with their states',
      access: 'member',
      query: Paging,
      answer: PageOf(ConnectionView),
      async handle({ user, query }) {
        const visible = (await listConnections(core))
          .filter(({ agentId }) => maySeeAgent(user, core.agents.find(agentId)))
          .map((view) => (user.role === 'admin' ? view : { ...view, problem: null }));
        return pageOfAll(visible, query);
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/me/pairing-codes',
      summary: 'Make a code that pairs an account on a channel with you. It works once, within an hour',
      access: 'member',
      answer: PairingCode,
      status: 201,
      handle: ({ user }) => codeFor(user),
    }),

    route({
      method: 'POST',
      path: '/api/v1/users/:user/pairing-codes',
      summary: 'Make such a code for another user',
      access: 'admin',
      answer: PairingCode,
      status: 201,
      handle: async ({ params }) => codeFor(await knownUser(db, params.user)),
    }),

    route({
      method: 'GET',
      path: '/api/v1/pairings',
      summary: "List your pairings or, for an admin, everyone's",
      access: 'member',
      query: Paging,
      answer: PageOf(PairingView),
      async handle({ user, query }) {
        const names = new Map((await allUsers(db)).map(({ id, name }) => [id, name]));
        const views = (await pairingsWhere(db, inSightOf(user))).map((it) =>
          viewOf(it, names.get(it.userId)),
        );
        return pageOfAll(views, query);
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/pairings/:id',
      summary: 'Revoke a pairing. Its chats stay in the app',
      access: 'member',
      handle: ({ user, params }) =>
        db.write(async (tx) => {
          const [pairing] = await pairingsWhere(tx, { ...inSightOf(user), id: storable(params.id) });
          if (pairing) return revoke(tx, pairing.id);
          throw new Fault(
            'not-found',
            'unknown_pairing',
            'There is no such pairing. List them with "retinue pairings".',
          );
        }),
    }),
  ];
}

function inSightOf({ id, role }: User): Partial<Pairing> {
  return role === 'admin' ? {} : { userId: id };
}

function viewOf({ id, service, accountName, createdAt }: Pairing, user = ''): PairingView {
  return { id, user, service, title: TITLES[service], account: accountName, createdAt: isoTime(createdAt) };
}
