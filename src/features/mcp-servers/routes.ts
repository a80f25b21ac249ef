import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { hangUpOf } from '../../http/hang-up.ts';
import { type Route, route } from '../../http/route.ts';
import { directoryOf, type Entry, requireRemote } from './directory.ts';
import { CALLBACK_PATH, callbackRoute } from './oauth/callback-route.ts';
import { findLogin } from './oauth/logins.ts';
import { mayUseOAuth } from './remote.ts';

const PATH = '/api/v1/mcp-servers';

const McpServerView = z
  .object({
    id: z.string(),
    name: z.string(),
    host: z.string(),
    agents: z.array(z.string()).describe('Their slugs'),
    canSignIn: z.boolean().describe('False if its book gives the credentials'),
    needsSignIn: z.boolean().describe('It has refused a request that only a sign-in can mend'),
    isSigningIn: z.boolean().describe('A sign-in has begun, and has neither ended nor lapsed'),
    signedInAt: z.iso.datetime().nullable(),
    error: z.string().nullable().describe('What is wrong with its variables'),
  })
  .meta({ id: 'McpServer' });
export type McpServerView = z.infer<typeof McpServerView>;

const McpCheck = z.object({
  tools: z.array(
    z.object({ name: z.string(), effect: z.string().describe('read-only, destructive or unknown') }),
  ),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
});
export type McpCheck = z.infer<typeof McpCheck>;

export function serverRoutes(core: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: PATH,
      summary: 'List the MCP servers that books name by address, with their logins',
      access: 'admin',
      query: Paging,
      answer: PageOf(McpServerView),
      async handle({ query }) {
        const { items, next } = pageOfAll(directoryOf(core), query);
        return { items: await Promise.all(items.map((entry) => viewOf(core, entry))), next };
      },
    }),

    route({
      method: 'POST',
      path: `${PATH}/:id/check`,
      summary: 'Connect to an MCP server, and list its tools or say why that failed',
      access: 'admin',
      answer: McpCheck,
      async handle({ params, c }) {
        const remote = requireRemote(core, params.id);
        try {
          const tools = await (await import('./check.ts')).listTools(core, remote, hangUpOf(c));
          return { tools: tools.map(({ name, effect }) => ({ name, effect })), error: null };
        } catch (error) {
          if (!(error instanceof Fault)) throw error;
          return { tools: [], error: { code: error.code, message: error.message } };
        }
      },
    }),

    route({
      method: 'POST',
      path: `${PATH}/:id/login`,
      summary: 'Begin signing in to an MCP server, and give the address to open in a browser',
      access: 'admin',
      answer: z.object({ url: z.string() }),
      async handle({ params, c }) {
        const { beginSignIn } = await import('./oauth/sign-in.ts');
        return {
          url: await beginSignIn(
            core,
            requireRemote(core, params.id),
            core.url() + CALLBACK_PATH,
            hangUpOf(c),
          ),
        };
      },
    }),

    route({
      method: 'DELETE',
      path: `${PATH}/:id/login`,
      summary: "Forget an MCP server's tokens, and revoke them if their issuer can",
      access: 'admin',
      async handle({ params }) {
        const { signOut } = await import('./oauth/sign-out.ts');
        await signOut(core, requireRemote(core, params.id));
      },
    }),

    callbackRoute(core),
  ];
}

async function viewOf({ db }: Core, { remote, ...entry }: Entry): Promise<McpServerView> {
  if (remote instanceof Fault) {
    return {
      ...entry,
      canSignIn: false,
      needsSignIn: false,
      isSigningIn: false,
      signedInAt: null,
      error: remote.message,
    };
  }

  const login = mayUseOAuth(remote) ? await findLogin(db, remote.loginId) : undefined;
  return {
    ...entry,
    canSignIn: mayUseOAuth(remote) && !remote.oauth?.isForClient,
    needsSignIn: Boolean(login?.challenge),
    isSigningIn: (login?.pendingUntil ?? 0) > db.now(),
    signedInAt: isoTime(login?.signedInAt ?? null),
    error: null,
  };
}
