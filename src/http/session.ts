import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { isLoopbackHost } from '../base/address.ts';
import type { Core, Site } from '../core/core.ts';
import { halvesOf, LIFETIME_MS } from '../core/people/credentials.ts';
import { Proxies } from './proxies.ts';
import type { HttpContext } from './route.ts';

// A program on another port of our host is sent our cookie too. So the cookie is only half of a session. The other
// half, the proof, is in the storage of our own origin, and the app adds it to each request.

export const PROOF_HEADER = 'retinue-proof';
/** For what a browser asks for by itself, with no headers of ours: an image, a download or a link. */
export const PROOF_PARAMETER = 'proof';

/**
 * Browsers share cookies between the ports of a host, so each server's has a name of its own. The port is the one
 * that the browser asked for, which is the same for all nodes behind a proxy.
 */
function cookieNameOf(c: HttpContext): string {
  return `retinue_${c.env.incoming.headers.host?.match(/:(\d+)$/)?.[1] ?? 'session'}`;
}

/** Sets the cookie, and returns the proof, which the caller must hand to the page. */
export function startSession(c: HttpContext, { publicUrl, trustProxy }: Site, secret: string): string {
  const { incoming } = c.env;
  const { cookie, proof } = halvesOf(secret);
  const isPublic = !isLoopbackHost(new URL(c.req.url).hostname) || incoming.headers.origin === publicUrl;
  setCookie(c, cookieNameOf(c), cookie, {
    httpOnly: true,
    sameSite: 'Lax',
    secure: (isPublic && !!publicUrl?.startsWith('https:')) || new Proxies(trustProxy).saysHttps(incoming),
    maxAge: LIFETIME_MS.session / 1000,
  });
  return proof;
}

export function clearSessionCookie(c: HttpContext): void {
  deleteCookie(c, cookieNameOf(c));
}

/** The session's secret, if both halves came. */
export function sessionOf(c: HttpContext): string | undefined {
  const [cookie, proof] = [getCookie(c, cookieNameOf(c)), proofOf(c)];
  return cookie && proof ? `${cookie}.${proof}` : undefined;
}

/** Good only for choosing between the app and the sign-in page, neither of which holds any data. */
export async function seemsSignedIn({ authenticator }: Core, c: HttpContext): Promise<boolean> {
  const cookie = getCookie(c, cookieNameOf(c));
  return cookie !== undefined && authenticator.namesSession(cookie);
}

/** A link from elsewhere, such as a preview's in a reply, goes by way of our page, which adds the proof. */
export async function detourForProof(deps: Core, c: HttpContext): Promise<Response | undefined> {
  const { accept, authorization } = c.env.incoming.headers;
  const isVisit = c.req.method === 'GET' && accept?.includes('text/html') && !authorization;
  if (!isVisit || proofOf(c) !== undefined || !(await seemsSignedIn(deps, c))) return undefined;

  const { pathname, search } = new URL(c.req.url);
  return c.redirect(`/sign-in?${new URLSearchParams({ next: pathname + search })}`);
}

function proofOf(c: HttpContext): string | undefined {
  return c.req.header(PROOF_HEADER) ?? c.req.query(PROOF_PARAMETER);
}
