import { keyRoutes } from '../../http/routes/keys.ts';
import { sessionRoutes } from '../../http/routes/session.ts';
import { userRoutes } from '../../http/routes/users.ts';
import type { Core, Feature } from '../core.ts';

/** Who may get in, and what admins see and change. It is all routes, so it costs an idle server nothing. */
export function peopleFeature(core: Core): Feature {
  return { routes: [...sessionRoutes(core), ...userRoutes(core), ...keyRoutes(core)] };
}
