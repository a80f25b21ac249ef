import * as z from 'zod';

const Stated = z.object({
  cost: z.number(),
  is_byok: z.boolean().catch(false),
  cost_details: z.object({ upstream_inference_cost: z.number() }).nullable().catch(null),
});

/**
 * The whole cost of a call, if its `usage` states that. With the user's own key for the provider, OpenRouter's `cost`
 * is only its fee, and the provider bills the rest. Without one, `cost` already includes the upstream figure.
 */
export function statedCost(usage: unknown): number | null {
  // Most providers state none, and a parse that fails is slow.
  const stated = Object(usage).cost === undefined ? undefined : Stated.safeParse(usage).data;
  if (!stated?.is_byok) return stated?.cost ?? null;

  const upstream = stated.cost_details?.upstream_inference_cost;
  return upstream ? stated.cost + upstream : null;
}
