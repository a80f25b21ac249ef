import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { getMimeType } from 'hono/utils/mime';
import { codeOf } from '../base/errors.ts';
import { packagePath } from '../base/package.ts';
import type { Core } from '../core/core.ts';
import type { Fallback } from './app.ts';
import { findUser } from './guard.ts';
import type { HttpContext } from './route.ts';
import { seemsSignedIn } from './session.ts';

const POLICY =
  "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

const ASSET_PATH = /^\/assets\/[\w-]+(\.[\w-]+)+$/;
const API_PATH = /^\/(api|v1|mcp|hooks|internal|assets)(\/|$)/;

/** The built app. Its scripts hold no data and make up the sign-in page, so they need no credential. */
export function webApp(deps: Core): Fallback {
  return async (c) => {
    const { method, path } = c.req;
    if (method !== 'GET' && method !== 'HEAD') return undefined;
    if (ASSET_PATH.test(path)) return serveAsset(c);
    if (API_PATH.test(path)) return undefined;

    if ((await seemsSignedIn(deps, c)) || (await findUser(deps, c))) return servePage(c);
    if (path === '/') return c.redirect('/sign-in');
    if (!c.req.header('accept')?.includes('text/html')) return undefined;

    const { pathname, search } = new URL(c.req.url);
    return c.redirect(`/sign-in?${new URLSearchParams({ onward: pathname + search })}`);
  };
}

/** The nonce lets in the style elements that the editor and dialogs make. It lets in no script. */
export async function servePage(c: HttpContext): Promise<Response> {
  const page = await readFile(packagePath('dist/web/index.html'), 'utf8');
  const nonce = randomBytes(16).toString('base64');

  return c.body(page.replaceAll('__NONCE__', nonce), 200, {
    'content-type': 'text/html; charset=utf-8',
    'cache-control': 'no-store',
    'content-security-policy': `${POLICY}; style-src 'self' 'nonce-${nonce}'`,
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
  });
}

async function serveAsset(c: HttpContext): Promise<Response | undefined> {
  const { path } = c.req;
  const isCompressed = /\.(js|css)$/.test(path) && /\bgzip\b/.test(c.req.header('accept-encoding') ?? '');

  try {
    const content = await readFile(packagePath('dist/web', isCompressed ? `${path}.gz` : path));
    return c.body(new Uint8Array(content), 200, {
      'content-type': getMimeType(path) ?? 'application/octet-stream',
      ...(isCompressed && { 'content-encoding': 'gzip' }),
      vary: 'accept-encoding',
      // Each name has a hash of the content in it.
      'cache-control': 'public, max-age=31536000, immutable',
      'content-security-policy': POLICY,
      'x-content-type-options': 'nosniff',
    });
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
