import type { RequestListener } from 'node:http';
import type { Core } from '../core/core.ts';
import type { Parts } from '../features/feature.ts';
import { createApp } from '../http/app.ts';
import type { Route } from '../http/route.ts';
import { route } from '../http/route.ts';
import { webApp } from '../http/web-app.ts';
import { connectRoutes } from '../ops/connect/routes.ts';
import { doctorRoute } from '../ops/doctor/route.ts';
import type { Config } from './config.ts';

/** What this node serves: the features' routes, the doctor's, and the document that describes them all. */
export function appOf(core: Core, config: Config, features: Parts[]): RequestListener {
  const ofNode = features.flatMap(({ nodeRoutes }) => nodeRoutes ?? []);
  if (config.role === 'worker') return createApp(core, ofNode);

  const routes: Route[] = [
    ...features.flatMap((parts) => parts.routes ?? []),
    ...ofNode,
    doctorRoute(core, config),
    ...connectRoutes(core, config),
    route({
      method: 'GET',
      path: '/openapi.json',
      summary: 'This document',
      access: 'member',
      handle: async ({ c }) => c.json((await import('../http/openapi.ts')).describeRoutes(routes)),
    }),
  ];
  return createApp(core, routes, webApp(core));
}
