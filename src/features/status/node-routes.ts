import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import type { LiveAttempt } from '../../core/runner/live-attempt.ts';
import { TOOLS_PATH } from '../../core/runner/session-spec.ts';
import { bearerOf } from '../../http/guard.ts';
import { type Route, route } from '../../http/route.ts';

function requireAttempt({ sessions }: Core, token: string | undefined): LiveAttempt {
  const attempt = token && sessions.attemptOf(token);
  if (attempt) return attempt;
  throw new Fault(
    'unauthenticated',
    'unauthenticated',
    'This needs the token of a running turn, from RETINUE_TURN_TOKEN.',
  );
}

/** What every node serves, a worker too: its health, and the tools of its own harnesses. */
export function nodeRoutes(deps: Core): Route[] {
  const health = ['/ok', '/api/health'].map((path) =>
    route({
      method: 'GET',
      path,
      summary: 'Whether the server and its database work',
      access: 'anyone',
      answer: z.object({ ok: z.literal(true) }),
      async handle() {
        if (await deps.db.isUsable()) return { ok: true } as const;
        throw new Fault(
          'unavailable',
          'database_unusable',
          deps.db.loss() ?? "The database cannot be used. The cause is in the server's log.",
        );
      },
    }),
  );

  const tools = (['POST', 'GET', 'DELETE'] as const).map((method) =>
    route({
      method,
      path: TOOLS_PATH,
      summary: "A running turn's tools, over MCP, for the bearer of its token",
      access: 'anyone',
      async handle({ c }) {
        const attempt = requireAttempt(deps, bearerOf(c));
        const { serveTools } = await import('../../harness/tool-server.ts');
        return serveTools(c.req.raw, attempt.tools);
      },
    }),
  );
  return [...health, ...tools];
}
