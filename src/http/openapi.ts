import * as z from 'zod';
import { packageVersion } from '../base/package.ts';
import type { Route } from './route.ts';

type Json = Record<string, unknown>;

const ErrorBody = z
  .object({ error: z.object({ code: z.string(), message: z.string() }) })
  .meta({ id: 'Error' });

/** The OpenAPI 3.1 document for the routes. */
export function describeRoutes(routes: Route[]): Json {
  const schemas: Json = {};
  const paths: Record<string, Json> = {};

  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: describeRoute(route, schemas) };
  }

  return {
    openapi: '3.1.0',
    info: {
      title: 'Retinue',
      version: packageVersion(),
      description: 'Kinds, states and outcomes are open sets: expect new ones.',
    },
    security: [{ key: [] }],
    paths,
    components: { schemas, securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
  };
}

function describeRoute(route: Route, schemas: Json): Json {
  const content = (schema: z.ZodType, io: 'input' | 'output'): Json => ({
    'application/json': { schema: toJsonSchema(schema, io, schemas) },
  });
  const query = route.query ? toJsonSchema(route.query, 'input', schemas) : {};
  const success = route.answer ? String(route.status ?? 200) : '2XX';

  return {
    summary: route.summary,
    ...(route.access === 'admin' && { description: 'For admins only.' }),
    ...(route.access === 'anyone' && { security: [] }),
    parameters: [
      ...[...route.path.matchAll(/:(\w+)/g)].map(([, name]) => ({
        name,
        in: 'path',
        required: true,
        schema: { type: 'string' },
      })),
      ...Object.entries(query.properties ?? {}).map(([name, schema]) => ({
        name,
        in: 'query',
        required: !!query.required?.includes(name),
        schema,
      })),
      ...Object.entries(route.headers ?? {}).map(([name, description]) => ({
        name,
        in: 'header',
        description,
        schema: { type: 'string' },
      })),
    ],
    ...(route.body && { requestBody: { required: true, content: content(route.body, 'input') } }),
    responses: {
      [success]: { description: 'Done', ...(route.answer && { content: content(route.answer, 'output') }) },
      default: {
        description: 'Refused or failed',
        ...(!route.errorBody && { content: content(ErrorBody, 'output') }),
      },
    },
  };
}

/** Moves the named schemas into `schemas`, and refers to them there. */
function toJsonSchema(
  schema: z.ZodType,
  io: 'input' | 'output',
  schemas: Json,
): z.core.JSONSchema.BaseSchema {
  const wrapped = z.toJSONSchema(z.object({ schema }), {
    io,
    unrepresentable: 'any',
    // Answers gain fields from release to release.
    override: ({ jsonSchema }) =>
      io === 'output' && jsonSchema.additionalProperties === false && delete jsonSchema.additionalProperties,
  });

  const { $defs, properties } = JSON.parse(
    JSON.stringify(wrapped).replaceAll('"#/$defs/', '"#/components/schemas/'),
  );
  Object.assign(schemas, $defs);
  return properties.schema;
}
