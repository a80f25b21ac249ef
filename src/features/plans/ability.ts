import type { Logger } from '../../base/logger.ts';
import { clip, count, paragraphs } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import { isUrl } from '../../book/references.ts';
import { describeSchedule } from '../../book/schedule/describe.ts';
import type { Database } from '../../db/database.ts';
import type { Ability, Attempt } from '../../core/runner/ability.ts';
import type { BudgetDeps } from '../../core/spend/budget.ts';
import { commandEffect } from '../promptbook/commands.ts';
import { authorOf, livePlans, type Plan } from './plan.ts';
import { Sidecar, sweepSidecars } from '../promptbook/sidecar.ts';
import { planTools } from './tools.ts';

const SHOWN_MESSAGE_CHARS = 300;

const SIDECAR_FORMAT = `{"action": "set", "message": "what to do on waking", "cronExpression": "0 9 * * 1-5"}
{"action": "update", "timeoutId": "the plan's id", "message": "..."}
{"action": "cancel", "timeoutId": "the plan's id"}
In place of "cronExpression", give "milliseconds" (a repeating interval of at least 60000) or "startsAt" alone (ISO 8601, a single wake-up). You may add "startsAt", "endsAt", "maxRunCount" and "timeZone". In an update, null clears a field. The commands apply once you have replied.`;

export function plansAbility(deps: BudgetDeps & { db: Database; log: Logger }): Ability {
  const tools = planTools(deps);
  const swept = new Set<string>();

  async function openSidecar(attempt: Attempt, plans: Plan[]): Promise<Sidecar | undefined> {
    const { agent, turn } = attempt;
    try {
      if (!swept.has(agent.id) || turn.fence > 1) await sweepSidecars(deps.db, agent.workspace);
      swept.add(agent.id);
      return new Sidecar(attempt, plans);
    } catch (error) {
      deps.log.warn(`The plans file of ${agent.slug} could not be written`, error);
      return undefined;
    }
  }

  return {
    async prepare(attempt) {
      const plans = await livePlans(deps.db, attempt.agent.id);
      const context = describePlans(plans, attempt);
      const sidecar = canUseSidecar(attempt) ? await openSidecar(attempt, plans) : undefined;
      if (!sidecar) return { tools, context };

      const guide = `To plan wake-ups, append to "commands" in the JSON file ${sidecar.path}:\n${SIDECAR_FORMAT}`;
      return {
        tools,
        context: paragraphs(context, !attempt.hasTools && guide),
        env: { RETINUE_PLANS_FILE: sidecar.path },
        collect: async () =>
          attempt.redactor
            .value(await sidecar.readCommands())
            .map((command) => commandEffect(deps, authorOf(attempt), command)),
        dispose: async () => sidecar.remove(),
      };
    },
  };
}

/** It takes a program that can read the file's path from its environment, and write there. */
function canUseSidecar({ target: { name, args }, agent }: Attempt): boolean {
  if (name === 'command') return true;
  if (name === 'langgraph') return !isUrl(args[0] ?? '');
  return name !== 'api' && agent.definition.permissions !== 'read-only';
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
