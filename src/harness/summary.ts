import * as z from 'zod';
import type { Harnesses } from './harnesses.ts';

export const HarnessSummary = z.object({
  name: z.string(),
  model: z.string().nullable(),
  isUsable: z.boolean(),
  billing: z.string().describe('subscription, tokens or unknown'),
  isSandboxed: z.boolean(),
});
export type HarnessSummary = z.infer<typeof HarnessSummary>;

export async function describeDefault(harnesses: Harnesses): Promise<HarnessSummary | null> {
  const target = harnesses.default;
  if (!target) return null;

  const probe = await harnesses.probe(target);
  return {
    name: target.name,
    model: target.model.name,
    isUsable: probe.usable,
    billing: probe.usable ? probe.billing : 'unknown',
    isSandboxed: probe.usable && !(await harnesses.sandboxObstacle(target, probe.confinable)),
  };
}
