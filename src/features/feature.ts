import type { HttpDeps } from '../core/core.ts';
import type { Route } from '../http/route.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Ability } from '../core/runner/ability.ts';
import type { Config } from '../server/config.ts';

/** What every feature is built from. */
export interface Core extends HttpDeps {
  config: Config;
  supervisor: Supervisor;
}

/**
 * A part of the product as the server sees it. Its factory registers any hooks, and runs before the books are
 * read. A feature whose loops are for some roles only looks at `config.role`.
 */
export interface Feature {
  ability?: Ability;
  routes?: Route[];
  /** Routes for this node's own harnesses, which a worker serves too. */
  nodeRoutes?: Route[];
  /** Called once the books are read and requests are served. */
  start?(): Promise<void> | void;
  /** Called after the last attempt has ended, and also if `start` never was. */
  stop?(): Promise<void> | void;
}
