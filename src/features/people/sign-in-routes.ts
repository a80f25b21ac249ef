import * as z from 'zod';
import type { Core } from '../../core/core.ts';
import { issueSignInLink, redeemLink } from '../../core/people/credentials.ts';
import { knownUser } from '../../core/people/roster.ts';
import { type Route, route } from '../../http/route.ts';
import { seemsSignedIn, startSession } from '../../http/session.ts';
import { servePage } from '../../http/web-app.ts';

export function signInRoutes(deps: Core): Route[] {
  const { db } = deps;

  return [
    route({
      method: 'GET',
      path: '/sign-in',
      summary: 'The sign-in page. With the token of a one-time link, signs in',
      access: 'anyone',
      query: z.object({ token: z.string().optional() }),
      async handle({ query: { token }, c }) {
        // A link checker's HEAD must not use the link up.
        if (!token || c.req.method === 'HEAD') return servePage(c);

        const session = await db.write((tx) => redeemLink(tx, token));
        // A browser sends a fragment to no server.
        if (session) return c.redirect(`/#proof=${startSession(c, deps.site, session)}`);
        return c.redirect((await seemsSignedIn(deps, c)) ? '/' : '/sign-in?expired=true');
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
