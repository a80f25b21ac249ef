import { agentChanged } from '../../core/agents/record.ts';
import { Loop } from '../../base/loop.ts';
import { planRoutes } from './routes.ts';
import { planActionRoutes } from './action-routes.ts';
import { budgetRoutes } from './budget-routes.ts';
import { plansAbility } from './ability.ts';
import { agentsInAnotherZone, followBook } from './book.ts';
import { needsReview, queueReview } from './review.ts';
import { Scheduler } from './scheduler.ts';
import { skipUnaffordable } from './wake-up.ts';
import { balancesWithWarnings } from './warnings.ts';
import { readmit } from '../../core/spend/admission.ts';
import { turnEnded } from '../../core/turns/end.ts';
import type { Core, Feature } from '../feature.ts';

export function plansFeature(core: Core): Feature {
  const { db, agents, settings, config } = core;
  const scheduler = new Scheduler(core);
  /** Agents whose edited books may deserve a warning. */
  const edited = new Set<string>();

  db.on(turnEnded, (tx, { turn }) => skipUnaffordable(tx, core, turn));
  db.on(agentChanged, async (tx, { agent, previous }) => {
    if (agent.version === previous?.version) return;

    const { schedules, budgets } = agent.definition;
    if (schedules.length > 0 || budgets.length > 0) edited.add(agent.id);
    if (schedules.length > 0 || previous?.definition.schedules.length) {
      await followBook(tx, agent, core.timeZone());
    }
    if (needsReview(agent, previous)) await queueReview(tx, agent.id);
  });

  const budgetWatch = new Loop('Checking budgets', core, async (signal) => {
    await readmit(core);
    for (const id of edited) if (!signal.aborted && edited.delete(id)) await logWarnings(core, id);
    return null;
  });

  return {
    ability: plansAbility(core),
    routes: [...planRoutes(core), ...planActionRoutes(core), ...budgetRoutes(core)],

    async start() {
      if (config.role === 'private') return;
      for (const { mirror } of [agents, settings]) mirror.onChange(budgetWatch.wake);
      budgetWatch.wake();

      if (config.role === 'worker') return;
      const moved = [...(await agentsInAnotherZone(db, core.timeZone))];
      await Promise.all(
        moved.map((id) => db.write((tx) => followBook(tx, agents.require(id), core.timeZone()))),
      );
      scheduler.start();
    },

    async stop() {
      await Promise.all([scheduler.stop(), budgetWatch.stop()]);
    },
  };
}

async function logWarnings(core: Core, agentId: string): Promise<void> {
  const agent = core.agents.find(agentId);
  if (!agent) return;

  for (const { warning } of await balancesWithWarnings(core, agent)) {
    if (warning) core.log.warn(`${agent.path}: ${warning}`);
  }
}
