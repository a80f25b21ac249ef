import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { checkTimeZone } from '../../base/time-zone.ts';
import type { Core } from '../../core/core.ts';
import { hashOf, issueCredential } from '../../core/people/credentials.ts';
import { revoke } from '../../core/people/keys.ts';
import { hashPassword, matchesPassword, passwordHashOf, storePassword } from '../../core/people/passwords.ts';
import { knownUser, plainName, setTimeZone, userNamed } from '../../core/people/roster.ts';
import { secretOf } from '../../http/guard.ts';
import { Proxies } from '../../http/proxies.ts';
import { type HttpContext, type Route, route } from '../../http/route.ts';
import { clearSessionCookie, PROOF_HEADER, startSession } from '../../http/session.ts';
import { NewPassword, UserView, viewOfUser } from './routes.ts';
import { Throttle } from './throttle.ts';

const Typed = z.string().max(1024);

export function sessionRoutes(deps: Core): Route[] {
  const { db, site, log } = deps;
  const throttle = new Throttle(deps.clock);
  const proxies = new Proxies(site.trustProxy);

  const isRight = (
    c: HttpContext,
    name: string,
    password: string,
    stored: string | null,
  ): Promise<boolean> => {
    const address = proxies.clientOf(c.env.incoming);
    return throttle.attempt({ name: plainName(name), address }, async () => {
      const matches = await matchesPassword(password, stored);
      // With no name, which is where people type their password by mistake.
      if (!matches) log.warn(`A wrong name or password came from ${address}`);
      return matches;
    });
  };

  return [
    route({
      method: 'POST',
      path: '/api/v1/session',
      summary: 'Sign in with a password, for a cookie and a Retinue-Proof header to send with it',
      access: 'anyone',
      body: z.object({ name: Typed, password: Typed }),
      answer: UserView,
      status: 201,
      async handle({ body: { name, password }, c }) {
        const user = await userNamed(db, name);
        const refusal = new Fault('unauthenticated', 'wrong_password', 'The name or the password is wrong.');
        if (!(await isRight(c, name, password, user?.passwordHash ?? null)) || !user) throw refusal;

        const { secret } = await db.write(async (tx) => {
          // It may have been changed while it was being checked.
          await tx.lock('users');
          if ((await passwordHashOf(tx, user.id)) !== user.passwordHash) throw refusal;
          return issueCredential(tx, { kind: 'session', userId: user.id });
        });
        c.header(PROOF_HEADER, startSession(c, site, secret));
        return viewOfUser(user);
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/session',
      summary: 'Sign out',
      access: 'member',
      async handle({ c }) {
        const hash = hashOf(secretOf(c) ?? '');
        await db.write((tx) => revoke(tx, { hash, kind: 'session' }));
        clearSessionCookie(c);
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/me',
      summary: 'Read who you are',
      access: 'member',
      answer: UserView,
      handle: async ({ user }) => viewOfUser(await knownUser(db, user.id)),
    }),

    route({
      method: 'PATCH',
      path: '/api/v1/me',
      summary: 'Set your time zone, which agents use when you ask for a plan',
      access: 'member',
      body: z.strictObject({ timeZone: z.string().trim().max(100).nullish() }),
      answer: UserView,
      async handle({ user, body }) {
        if (body.timeZone !== undefined) {
          const timeZone = body.timeZone === null ? null : checkTimeZone(body.timeZone);
          await db.write((tx) => setTimeZone(tx, user.id, timeZone));
        }
        return viewOfUser(await knownUser(db, user.id));
      },
    }),

    route({
      method: 'PUT',
      path: '/api/v1/me/password',
      summary: 'Change your password, which ends your other sessions',
      access: 'member',
      body: z.object({ current: Typed.optional().describe('If you have one'), password: NewPassword }),
      async handle({ user, body, c }) {
        const stored = await passwordHashOf(db, user.id);
        if (stored !== null && !(await isRight(c, user.name, body.current ?? '', stored))) {
          const message = 'The current password is wrong. If you forgot it, an admin can set a new one.';
          throw new Fault('forbidden', 'wrong_password', message);
        }

        const passwordHash = await hashPassword(body.password);
        await db.write((tx) => storePassword(tx, user.id, passwordHash, secretOf(c)));
      },
    }),
  ];
}
