import type { Harnesses } from '../../harness/harnesses.ts';
import type { StoredAgent } from '../agents/agents.ts';

/** Says so if the agent has a budget in dollars that one of its harnesses would pass unseen. */
export async function costWarning(harnesses: Harnesses, { definition }: StoredAgent): Promise<string | null> {
  if (!definition.budgets.some(({ unit }) => unit === 'dollars')) return null;

  for (const target of harnesses.lineupOf(definition)) {
    const probe = await harnesses.probe(target);
    if (probe.usable && !probe.reportsCost) {
      return `The harness ${target.name} reports no cost, so a budget in dollars cannot count its turns. Limit it with a BUDGET in turns.`;
    }
  }
  return null;
}
