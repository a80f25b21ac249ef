import type { Feature } from '../feature.ts';
import { keyRoutes } from './key-routes.ts';
import { userRoutes } from './routes.ts';
import { sessionRoutes } from './session-routes.ts';
import { signInRoutes } from './sign-in-routes.ts';
/** Who may get in: users, sessions and keys. */
export const people: Feature = {
  name: 'people',
  open: (core) => ({
    routes: [signInRoutes, sessionRoutes, userRoutes, keyRoutes].flatMap((routesOf) => routesOf(core)),
  }),
};
