import type { HttpDeps } from '../core/core.ts';
import { type Route, route } from '../http/route.ts';
import { agentRoutes } from '../features/agents/routes.ts';
import { approvalRoutes } from '../features/approvals/routes.ts';
import { chatRoutes } from '../features/chats/routes.ts';
import { eventRoutes } from '../features/chats/event-routes.ts';
import { messageRoutes } from '../features/chats/message-routes.ts';
import { nodeRoutes } from '../features/status/node-routes.ts';
import { serverRoutes } from '../features/status/routes.ts';
import { signInRoutes } from '../features/people/sign-in-routes.ts';
import { turnRoutes } from '../features/chats/turn-routes.ts';

const CORE = [
  messageRoutes,
  eventRoutes,
  chatRoutes,
  turnRoutes,
  agentRoutes,
  approvalRoutes,
  serverRoutes,
  signInRoutes,
  nodeRoutes,
];

/** The core's routes, the features', and the document that describes them all. */
export function allRoutes(deps: HttpDeps, ofFeatures: Route[]): Route[] {
  const routes: Route[] = [
    ...CORE.flatMap((routesOf) => routesOf(deps)),
    ...ofFeatures,
    route({
      method: 'GET',
      path: '/openapi.json',
      summary: 'This document',
      access: 'member',
      handle: async ({ c }) => c.json((await import('../http/openapi.ts')).describeRoutes(routes)),
    }),
  ];
  return routes;
}
