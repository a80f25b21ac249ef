import * as z from 'zod';
import type { Core } from '../../core/core.ts';
import { PageOf } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import type { Config } from '../../server/config.ts';

const ProviderView = z.object({
  label: z.string(),
  fields: z.array(
    z.object({
      name: z.string().describe('The variable that it sets'),
      isOptional: z.boolean(),
      suggestion: z.string().nullable(),
    }),
  ),
});
export type ProviderView = z.infer<typeof ProviderView>;

export function connectRoutes(core: Core, config: Config): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/providers',
      summary: 'List the model APIs that can be connected with a key or an address',
      access: 'admin',
      answer: PageOf(ProviderView),
      handle: async () => ({ items: (await import('./provider.ts')).listProviders(), next: null }),
    }),
    route({
      method: 'POST',
      path: '/api/v1/providers',
      summary: 'Check a key with its provider, save it in .env, and let the turns go on that waited for it',
      access: 'admin',
      body: z.strictObject({
        label: z.string().max(200),
        values: z.record(z.string(), z.string().trim().max(4096)).describe('By the names of its fields'),
      }),
      handle: async ({ body }) => (await import('./provider.ts')).connectProvider(core, config, body),
    }),
  ];
}
