import { agentChanged } from '../../core/agents/record.ts';
import { userRemoved } from '../../core/people/roster.ts';
import { turnEnded } from '../../core/turns/end.ts';
import { on } from '../../db/signals.ts';
import type { Feature } from '../feature.ts';
import { plansAbility } from './ability.ts';
import { planActionRoutes } from './action-routes.ts';
import { BookWatch } from './book-watch.ts';
import { budgetRoutes } from './budget-routes.ts';
import { PLAN_MIGRATIONS } from './migrations.ts';
import { endPlansOf, followReplyChat, pauseGroupPlansBy } from './owner.ts';
import { planRoutes } from './routes.ts';
import { Scheduler } from './scheduler.ts';
import { skipUnaffordable } from './wake-up.ts';
/** Plans: schedules that wake an agent. */
export const plans: Feature = {
  name: 'plans',
  tables: { durable: ['plans', 'slots'], migrations: PLAN_MIGRATIONS },
  open(core) {
    const books = new BookWatch(core);

    return {
      ability: plansAbility(core),
      routes: [...planRoutes(core), ...planActionRoutes(core), ...budgetRoutes(core)],
      handlers: [
        on(agentChanged, books.onChange),
        on(turnEnded, (tx, { turn }) => skipUnaffordable(tx, core, turn)),
        on(turnEnded, followReplyChat),
        on(userRemoved, endPlansOf),
        on(userRemoved, pauseGroupPlansBy),
      ],
      loops: core.config.role === 'server' ? [books, new Scheduler(core)] : [],
    };
  },
};

export { PlanMessage, ScheduleFields } from './fields.ts';
export { Forecast, forecastPlans, needOfPlans } from './forecast.ts';
export { comingRuns, type Outlook, spentBudgets } from './outlook.ts';
export { type Author, authorOf, plansInSight } from './owner.ts';
export { livePlans, type Plan, plansById } from './plan.ts';
export { type Changed, cancelPlan, setPlan, updatePlan } from './rules.ts';
export { nextCheckAt, slotTimeOf } from './timing.ts';
export { viewOfPlan, viewOfSchedule } from './view.ts';
