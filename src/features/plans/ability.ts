import { clip, count } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import { describeSchedule } from '../../book/schedule/describe.ts';
import type { Ability, Attempt } from '../../core/runner/ability.ts';
import type { BudgetDeps } from '../../core/spend/budget.ts';
import type { Database } from '../../db/database.ts';
import { plansInSight } from './owner.ts';
import type { Plan } from './plan.ts';
import { planTools } from './tools.ts';

const SHOWN_MESSAGE_CHARS = 300;

export function plansAbility(deps: BudgetDeps & { db: Database }): Ability {
  const tools = planTools(deps);
  const firstTools = tools.filter(({ name }) => name !== 'plan_update');
  return {
    async prepare(attempt) {
      const plans = await plansInSight(deps.db, attempt.agent);
      // Any other harness would have to be restarted to learn of one more tool.
      const isIdle = plans.length === 0 && attempt.capabilities.isBareModel;
      return { tools: isIdle ? firstTools : tools, context: describePlans(plans, attempt) };
    },
  };
}

function describePlans(plans: Plan[], { turn }: Attempt): string {
  if (plans.length === 0) return 'You have no plans.';

  const lines = plans.map((plan) => {
    const facts = [
      describeSchedule(plan),
      plan.state === 'paused' ? 'paused' : `next on ${localTime(plan.dueAt ?? 0, plan.timeZone)}`,
      plan.runCount > 0 && `has run ${count(plan.runCount, 'time')}`,
      plan.origin === 'book' && 'fixed by your book',
      plan.lastTurnId === turn.id && 'it sent this message',
    ];
    const message = JSON.stringify(clip(plan.message, SHOWN_MESSAGE_CHARS));
    return `- Plan ${plan.id}: ${message}. ${facts.filter(Boolean).join('; ')}.`;
  });
  return `Your plans:\n${lines.join('\n')}`;
}
