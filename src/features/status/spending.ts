import * as z from 'zod';
import { clip } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import { allUsers } from '../../core/people/roster.ts';
import { totalsBy } from '../../core/spend/totals.ts';
import { plansById } from '../plans/index.ts';

export const SpendView = z
  .object({
    key: z
      .string()
      .nullable()
      .describe("The id, or the model's name. None for what had no person, plan or known model"),
    name: z.string().describe('What to call it'),
    turns: z.int().describe('Each counts once, with its consultations'),
    inputTokens: z.int(),
    cachedTokens: z.int().describe('The part of the input that was read from a cache'),
    outputTokens: z.int(),
    costUsd: z.number().nullable().describe('The known part of the cost. None if no call gave its cost'),
    estimatedUsd: z
      .number()
      .describe("The part of the cost that is a subscription's estimate, and is not billed"),
    guessedUsd: z.number().describe('The part that was counted at a high rate, since the price is unknown'),
    unpricedTurns: z.int().describe('Those that gave no cost'),
  })
  .meta({ id: 'Spend' });
export type SpendView = z.infer<typeof SpendView>;

export const Grouping = z.enum(['agent', 'person', 'model', 'plan']);
type Grouping = z.infer<typeof Grouping>;

/** The ledger outlives what it names. */
const GONE: Partial<Record<Grouping, string>> = { agent: 'An erased agent', plan: 'A deleted plan' };

const NAMELESS: Record<Grouping, string> = {
  agent: 'No agent',
  person: 'Unattended work',
  model: 'Unknown model',
  plan: 'Not from a plan',
};
const PLAN_NAME_CHARS = 100;

/** The ledger in a span of time, the costliest first. */
export async function spendingBy(
  core: Core,
  by: Grouping,
  selection: { from: number; to: number; agentId?: string },
): Promise<SpendView[]> {
  const totals = await totalsBy(core.db, by, selection);
  totals.sort(
    (a, b) =>
      (b.costUsd ?? 0) - (a.costUsd ?? 0) ||
      (b.inputTokens ?? 0) - (a.inputTokens ?? 0) ||
      String(a.key).localeCompare(String(b.key)),
  );

  const names = await namesOf(
    core,
    by,
    totals.flatMap(({ key }) => key ?? []),
  );
  return totals.map(({ key, turns, costUsd, estimatedUsd, guessedUsd, ...counts }) => ({
    key,
    name: key === null ? NAMELESS[by] : (names.get(key) ?? GONE[by] ?? key),
    turns,
    inputTokens: counts.inputTokens ?? 0,
    cachedTokens: counts.cachedTokens ?? 0,
    outputTokens: counts.outputTokens ?? 0,
    costUsd,
    estimatedUsd,
    guessedUsd,
    unpricedTurns: counts.turnsWithoutCost,
  }));
}

async function namesOf(core: Core, by: Grouping, keys: string[]): Promise<Map<string, string>> {
  switch (by) {
    case 'agent':
      return new Map([...core.agents.list(), ...core.agents.removed()].map(({ id, name }) => [id, name]));
    case 'person': {
      const users = new Map((await allUsers(core.db)).map(({ id, name }) => [id, name]));
      return new Map(keys.map((id) => [id, users.get(id) ?? 'A removed user']));
    }
    case 'model':
      return new Map();
    case 'plan':
      return new Map((await plansById(core.db, keys)).map((plan) => [plan.id, nameOfPlan(core, plan)]));
  }
}

export function nameOfPlan(
  { agents }: Core,
  { agentId, message }: { agentId: string; message: string },
): string {
  return clip(`${agents.nameOf(agentId)}: ${message.replace(/\s+/g, ' ')}`, PLAN_NAME_CHARS);
}
