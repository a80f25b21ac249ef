import { capabilitiesOf } from '../../harness/capabilities.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import type { StoredAgent } from '../agents/agents.ts';
import type { Balance } from './budget.ts';

/** Says so if a budget cannot count the agent's turns: its harness is known to report no usage, or has shown it. */
export function uncountedWarning(
  harnesses: Harnesses,
  { definition }: StoredAgent,
  { unit, spent }: Balance,
): string | undefined {
  if (unit === 'turns') return undefined;

  const silent = harnesses.lineupOf(definition).find((target) => !capabilitiesOf(target).reportsUsage);
  if (!silent && spent !== null) return undefined;

  const subject = silent ? `The harness ${silent.name}` : 'Its model';
  return `${subject} reports no usage, so a budget in ${unit} cannot count its turns. Limit it with a BUDGET in turns.`;
}
