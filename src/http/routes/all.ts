import type { HttpDeps } from '../deps.ts';
import { type Route, route } from '../route.ts';
import { agentRoutes } from './agents.ts';
import { approvalRoutes } from './approvals.ts';
import { chatRoutes } from './chats.ts';
import { eventRoutes } from './events.ts';
import { messageRoutes } from './messages.ts';
import { nodeRoutes } from './node.ts';
import { serverRoutes } from './server.ts';
import { signInRoutes } from './sign-in.ts';
import { turnRoutes } from './turns.ts';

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
      handle: async ({ c }) => c.json((await import('../openapi.ts')).describeRoutes(routes)),
    }),
  ];
  return routes;
}
