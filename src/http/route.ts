import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type * as z from 'zod';
import type { Fault } from '../base/errors.ts';
import type { User } from '../core/people/users.ts';

export type HttpContext = Context<{ Bindings: HttpBindings }>;

/** `anyone` is for a route that needs no credential, or checks one of its own. */
type Access = 'anyone' | 'member' | 'admin';

type ParamNames<Path> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamNames<Rest>
  : Path extends `${string}:${infer Name}`
    ? Name
    : never;

interface RouteRequest<Path, Who extends Access, Query, Body> {
  params: Record<ParamNames<Path>, string>;
  query: Query;
  body: Body;
  user: Who extends 'anyone' ? undefined : User;
  c: HttpContext;
}

/** A route is data: the same schemas validate its requests, type its handler and describe it in OpenAPI. */
export interface Route<
  Path = string,
  Who extends Access = Access,
  Query = unknown,
  Body = unknown,
  Answer = unknown,
> {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: Path;
  summary: string;
  access: Who;
  /** With a key, it answers under any `Host`, as a container needs. No browser sends a key unasked. */
  isForAnyHost?: boolean;
  query?: z.ZodType<Query>;
  /** What each header that it reads is for. */
  headers?: Record<string, string>;
  /** JSON. Without it, the handler may read the body itself. */
  body?: z.ZodType<Body>;
  /** For JSON that may hold files, and so needs more than the usual limit. */
  maxBodyBytes?: number;
  /** JSON. Without it, the handler returns a `Response`, or nothing for 204. */
  answer?: z.ZodType<Answer>;
  status?: 200 | 201 | 202;
  /** For a protocol that has an error shape of its own. */
  errorBody?(fault: Fault): unknown;
  handle(
    request: RouteRequest<Path, Who, Query, Body>,
  ): Promise<NoInfer<Answer> | Response> | NoInfer<Answer> | Response;
}

export function route<Path extends string, Who extends Access, Query, Body, Answer = void>(
  definition: Route<Path, Who, Query, Body, Answer>,
): Route {
  return definition as Route;
}
