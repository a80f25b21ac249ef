import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { Fault } from '../base/errors.ts';
import type { Core, Site } from '../core/core.ts';
import { accessRevoked, REVOKED } from '../core/people/credentials.ts';
import type { User } from '../core/people/users.ts';
import { reconnected } from '../db/signals.ts';
import type { EventStream } from './event-stream.ts';
import type { HttpContext, Route } from './route.ts';
import { sessionOf } from './session.ts';

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/.test(host);
}

/** Refuses what a page on another site could make a browser send, directly or by rebinding its name to us. */
export function originGuard({ host, publicUrl }: Site): (c: HttpContext, route?: Route) => void {
  const known = publicUrl ? new URL(publicUrl) : undefined;
  const isExposed = !isLoopback(host);
  const names = new Set([host.toLowerCase(), known?.hostname, isExposed && hostname().toLowerCase()]);

  return (c, route) => {
    const { headers } = c.env.incoming;
    const name = (headers.host ?? '').replace(/:\d+$/, '').toLowerCase();
    // An address cannot be rebound.
    const isOurs =
      isLoopback(name) || names.has(name) || (isExposed && isIP(name.replace(/^\[|\]$/g, '')) !== 0);
    if (!isOurs && !(route?.isForAnyHost && bearerOf(c))) {
      throw new Fault(
        'forbidden',
        'foreign_host',
        `This server does not answer to "${name}". If it should, start it with --public-url.`,
      );
    }

    const { origin } = headers;
    if (origin !== undefined && origin !== known?.origin && origin !== `http://${headers.host}`) {
      const message = `A page at ${origin} may not call this server. If that is its own address behind a proxy, start it with --public-url.`;
      throw new Fault('forbidden', 'foreign_origin', message);
    }
  };
}

/** The bearer key if there is one, and otherwise the session's secret. */
export function secretOf(c: HttpContext): string | undefined {
  return bearerOf(c) ?? sessionOf(c);
}

export function bearerOf(c: HttpContext): string | undefined {
  return c.env.incoming.headers.authorization?.match(/^Bearer\s+(.+)$/i)?.[1]?.trim();
}

export async function findUser({ authenticator }: Core, c: HttpContext): Promise<User | undefined> {
  const secret = secretOf(c);
  return secret ? authenticator.userOf(secret) : undefined;
}

export async function requireUser(deps: Core, c: HttpContext, role: User['role']): Promise<User> {
  const user = await findUser(deps, c);
  if (!user) {
    const cause = secretOf(c)
      ? 'This key or session is unknown, expired or revoked.'
      : 'This needs a credential.';
    const remedy =
      'Sign in with a link from "retinue link", or send a key from "retinue keys" as "Authorization: Bearer KEY".';
    throw new Fault('unauthenticated', 'unauthenticated', `${cause} ${remedy}`);
  }

  if (role === 'admin' && user.role !== 'admin') {
    throw new Fault('forbidden', 'admin_only', 'Only an admin may do this. Ask one.');
  }
  return user;
}

/** A stream outlasts the check that opened it, so it is ended when its credential or its user's role is. */
export function closeWhenRevoked(deps: Core, c: HttpContext, { role }: User, stream: EventStream): void {
  watchAccess(deps, c, async (asked) => {
    // A client can resume a stream, so one that cannot be checked is ended too.
    if ((await asked.catch(() => undefined))?.role !== role) stream.end();
  });
}

/** For a request that waits. Aborts when its credential ends, or its user is an admin no more. */
export function revocationOf(deps: Core, c: HttpContext, { role }: User): AbortSignal {
  const controller = new AbortController();
  watchAccess(deps, c, async (asked) => {
    const user = await asked;
    if (!user || (role === 'admin' && user.role !== 'admin')) controller.abort(REVOKED);
  });
  return controller.signal;
}

/** Asks who the caller is whenever that may have changed, until the response closes. */
function watchAccess(
  deps: Core,
  c: HttpContext,
  judge: (asked: Promise<User | undefined>) => Promise<void>,
): void {
  const { outgoing } = c.env;
  if (outgoing.destroyed) return;

  const recheck = (): void =>
    void judge(findUser(deps, c)).catch((error) =>
      deps.log.warn("A request's access could not be checked", error),
    );
  for (const news of [accessRevoked, reconnected]) outgoing.once('close', deps.db.subscribe(news, recheck));
  // The news may have come between the check that let the request in and now.
  recheck();
}
