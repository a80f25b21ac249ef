import type { Definition } from '../../book/definition.ts';
import type { Limits } from '../../core/settings.ts';
import { describeAmount } from '../../core/spend/budget.ts';

const AND = new Intl.ListFormat('en-GB');

/** The book's budgets, and then the server's ceilings. */
export function describeSpending(
  { budgets, turnBudgets }: Definition,
  limits: Limits | undefined,
  isSubscription: boolean,
): string {
  const perTurn = turnBudgets.map(({ amount, unit }) => describeAmount(amount, unit));
  const unattended = budgets.map(
    ({ amount, unit, period }) => `${describeAmount(amount, unit)} per ${period}`,
  );
  if (unattended.length === 0 && limits)
    unattended.push(`${describeAmount(limits.unattendedTurnsPerDay, 'turns')} per day`);

  const sentences = [
    perTurn.length > 0 && `At most ${AND.format(perTurn)} per turn.`,
    unattended.length > 0 && `Unattended, at most ${AND.format(unattended)}.`,
    limits ? describeCeilings(limits, isSubscription) : "The server's own ceilings are shown while it runs.",
  ];
  return sentences.filter(Boolean).join(' ');
}

function describeCeilings(limits: Limits, isSubscription: boolean): string {
  if (isSubscription) {
    const percent = limits.unattendedWindowPercent;
    const share = percent === null ? 'may use all' : `stops at ${percent}%`;
    return `It draws on a subscription, and unattended work ${share} of the allowance.`;
  }

  const ceilings = Object.entries({
    'per turn': limits.usdPerTurn,
    'per month for each person': limits.usdPerPersonPerMonth,
    'per month for all agents together': limits.usdPerMonth,
  }).flatMap(([scope, usd]) => (usd === null ? [] : `${describeAmount(usd, 'dollars')} ${scope}`));
  return ceilings.length > 0 ? `The server allows ${AND.format(ceilings)}.` : 'The server sets no ceiling.';
}
