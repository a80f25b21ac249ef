import type { Core } from '../../core/core.ts';
import { type Route, route } from '../../http/route.ts';

export function mcpRoutes(deps: Core): Route[] {
  // There is nothing to follow or end, and clients expect a 405 that says so.
  return (['POST', 'GET', 'DELETE'] as const).map((method) =>
    route({
      method,
      path: '/mcp',
      summary:
        method === 'POST'
          ? 'MCP over streamable HTTP: the agents, as tools'
          : 'Answers 405: MCP is stateless here',
      access: 'member',
      async handle({ user, c }) {
        if (method !== 'POST') return c.body(null, 405, { allow: 'POST' });
        return (await import('./server.ts')).serveAgents(deps, c, user);
      },
    }),
  );
}
