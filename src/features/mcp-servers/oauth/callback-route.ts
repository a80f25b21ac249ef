import { html } from 'hono/html';
import * as z from 'zod';
import { Fault } from '../../../base/errors.ts';
import type { Core } from '../../../core/core.ts';
import { type HttpContext, type Route, route } from '../../../http/route.ts';
import { seemsSignedIn } from '../../../http/session.ts';
import { directoryOf } from '../directory.ts';

export const CALLBACK_PATH = '/api/v1/mcp-servers/callback';
const SETTINGS_PATH = '/settings?tab=connections';

export function callbackRoute(core: Core): Route {
  return route({
    method: 'GET',
    path: CALLBACK_PATH,
    summary: 'Where a browser comes back from signing in to an MCP server',
    access: 'anyone',
    query: z.object({
      state: z.string(),
      code: z.string().optional(),
      iss: z.string().optional(),
      error: z.string().optional(),
    }),
    async handle({ query, c }) {
      const { finishSignIn } = await import('./sign-in.ts');
      const remotes = directoryOf(core).flatMap(({ remote }) => (remote instanceof Fault ? [] : remote));
      const isBrowser = c.req.header('accept')?.includes('text/html');

      try {
        const { name } = await finishSignIn(core, remotes, query);
        if (!isBrowser) return c.body(null, 204);
        if (await seemsSignedIn(core, c)) return c.redirect(SETTINGS_PATH, 303);
        return page(c, 200, `Retinue is signed in to "${name}". You can close this page.`);
      } catch (error) {
        if (!(error instanceof Fault && isBrowser)) throw error;
        return page(c, 400, error.message);
      }
    },
  });
}

/** For a browser that may have no session here, as when the sign-in began in a terminal. */
async function page(c: HttpContext, status: 200 | 400, text: string): Promise<Response> {
  const body = await html`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>Retinue</title>
<p>${text}</p>
<p><a href="${SETTINGS_PATH}">Open Settings</a></p>
</html>`;
  return c.html(body, status, { 'content-security-policy': "default-src 'none'" });
}
