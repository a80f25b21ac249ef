import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import { issueSignInLink, redeemLink } from '../../core/people/credentials.ts';
import { knownUser } from '../../core/people/roster.ts';
import { type Route, route } from '../../http/route.ts';
import { PROOF_HEADER, startSession } from '../../http/session.ts';
import { servePage } from '../../http/web-app.ts';

export function signInRoutes(deps: Core): Route[] {
  const { db } = deps;

  return [
    route({
      method: 'GET',
      path: '/sign-in',
      summary: 'The sign-in page. It leaves a link unused, since a preview of the link fetches it too',
      access: 'anyone',
      query: z.object({ token: z.string().optional() }),
      handle: ({ c }) => servePage(c),
    }),

    route({
      method: 'POST',
      path: '/api/v1/session/link',
      summary: "Sign in with a link's token, once, for a cookie and a Retinue-Proof header to send with it",
      access: 'anyone',
      body: z.object({ token: z.string().max(1024) }),
      async handle({ body: { token }, c }) {
        const session = await db.write((tx) => redeemLink(tx, token));
        if (!session) {
          throw new Fault(
            'unauthenticated',
            'expired_link',
            'That link was already used, or has expired. Ask for another.',
          );
        }
        c.header(PROOF_HEADER, startSession(c, deps.site, session));
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/sign-in-links',
      summary: 'Make a link that signs a user in once, within an hour',
      access: 'admin',
      body: z.object({ user: z.string().optional().describe('A name. By default, the caller') }),
      answer: z.object({ url: z.string() }),
      status: 201,
      async handle({ user, body }) {
        const { id } = await knownUser(db, body.user ?? user.id);
        return { url: await issueSignInLink(db, deps.url(), id) };
      },
    }),
  ];
}
