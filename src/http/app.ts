import type { RequestListener } from 'node:http';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { Fault, type FaultKind } from '../base/errors.ts';
import type { Core } from '../core/core.ts';
import { readJson, validate } from './body.ts';
import { originGuard, requireUser } from './guard.ts';
import type { HttpContext, Route } from './route.ts';
import { detourForProof, PROOF_PARAMETER } from './session.ts';

const STATUS_OF: Record<FaultKind, ContentfulStatusCode> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  'too-many': 429,
  unavailable: 503,
};

const JSON_HEADERS = {
  'content-type': 'application/json',
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
};

/** Answers a request that no route does, or passes by returning nothing. */
export type Fallback = (c: HttpContext) => Promise<Response | undefined>;

export function createApp(deps: Core, routes: Route[], fallback?: Fallback): RequestListener {
  const app = new Hono<{ Bindings: HttpBindings }>();
  const guard = originGuard(deps.site);

  const guarded =
    (answer: (c: HttpContext) => Promise<Response>, route?: Route) => async (c: HttpContext) => {
      try {
        guard(c, route);
        return await answer(c);
      } catch (error) {
        return answerError(deps, c, error, route);
      }
    };

  for (const route of routes) {
    app.on(
      route.method,
      route.path,
      guarded((c) => serve(deps, c, route), route),
    );
  }
  app.notFound(guarded(async (c) => (await fallback?.(c)) ?? refuseUnknown(deps, c)));

  // The adapter's quicker Request and Response would replace the globals of a program that embeds us.
  return getRequestListener(app.fetch, { overrideGlobalObjects: deps.site.ownsProcess });
}

async function serve(deps: Core, c: HttpContext, route: Route): Promise<Response> {
  const detour = route.access !== 'anyone' && (await detourForProof(deps, c));
  if (detour) return detour;

  const admit = async () => (route.access === 'anyone' ? undefined : requireUser(deps, c, route.access));
  let user = await admit();
  // A body can take any time to arrive, and access can be revoked meanwhile, though not within one tick.
  let isLate = false;
  setImmediate(() => {
    isLate = true;
  });
  const { [PROOF_PARAMETER]: _, ...parameters } = c.req.query();
  const query = route.query && validate(route.query, parameters, 'query');
  const body = route.body && validate(route.body, await readJson(c.env.incoming, route.maxBodyBytes), 'body');
  if (isLate) user = await admit();

  const answer = await route.handle({ params: c.req.param(), query, body, user, c });
  if (answer instanceof Response) return answer;
  return answer === undefined
    ? c.body(null, 204)
    : c.body(JSON.stringify(answer), route.status ?? 200, JSON_HEADERS);
}

async function refuseUnknown(deps: Core, c: HttpContext): Promise<never> {
  await requireUser(deps, c, 'member');
  throw new Fault(
    'not-found',
    'unknown_route',
    `There is no route ${c.req.method} ${c.req.path}. See /openapi.json.`,
  );
}

async function answerError(deps: Core, c: HttpContext, error: unknown, route?: Route): Promise<Response> {
  const fault = error instanceof Fault ? error : await explain(deps, error, route);
  const body = route?.errorBody?.(fault) ?? { error: { code: fault.code, message: fault.message } };
  return c.body(
    JSON.stringify(body),
    fault.code === 'internal_error' ? 500 : STATUS_OF[fault.kind],
    JSON_HEADERS,
  );
}

async function explain({ db, log }: Core, error: unknown, route?: Route): Promise<Fault> {
  // The route's pattern, since a real path may hold a secret.
  log.error(`${route ? `${route.method} ${route.path}` : 'A request'} failed`, error);

  return (await db.isUsable())
    ? new Fault(
        'unavailable',
        'internal_error',
        "The server failed to do this. The cause is in the server's log.",
      )
    : new Fault(
        'unavailable',
        'database_unusable',
        db.loss() ?? 'The database cannot be used just now. Try again shortly.',
      );
}
