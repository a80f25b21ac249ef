import type { AgentView, BudgetView, ChangedPlan, ListedPlan, Page, PlanView, SlotView } from '../api.ts';
import { Fault } from '../base/errors.ts';
import { clip, count } from '../base/text.ts';
import { localTime } from '../base/time-zone.ts';
import { type Client, findServer, withServer } from './client.ts';
import type { ProjectOptions } from './command.ts';
import { sayReport } from './plans-report.ts';
import { complain, say, sayJson, sayTable } from './terminal.ts';

export interface PlansOptions extends ProjectOptions {
  json?: boolean;
  all?: boolean;
}

export interface AddOptions extends PlansOptions {
  timeZone?: string;
  startsAt?: string;
  endsAt?: string;
  maxRunCount?: number;
}

export interface RunOptions extends PlansOptions {
  wait?: boolean;
}

const SHOWN_MESSAGE_CHARS = 50;
const SHOWN_SLOTS = 30;

/** A private server would stop before the turn ran. */
const NEEDS_TURN = { mustBeRunning: true };

const agentPath = (agent: string): string => `/api/v1/agents/${encodeURIComponent(agent)}`;
const planPath = (id: string): string => `/api/v1/plans/${encodeURIComponent(id)}`;

export function list(agent: string | undefined, { dir, json, all = false }: PlansOptions): Promise<void> {
  return withServer(dir, async (client) => {
    const plans = await client.list<ListedPlan>(`${agent ? agentPath(agent) : '/api/v1'}/plans?all=${all}`);
    plans.sort((a, b) => (a.nextRunAt ?? 'never').localeCompare(b.nextRunAt ?? 'never'));
    if (json) return sayJson(plans);
    if (plans.length === 0) {
      return say('There are no plans. Set one with "retinue plans add", or ask an agent to.');
    }

    const slugs = new Map((await client.list<AgentView>('/api/v1/agents')).map(({ id, slug }) => [id, slug]));
    const nameOf = (id: string): string => slugs.get(id) ?? `${id} (archived)`;
    sayTable(
      ['PLAN', 'AGENT', 'NEXT', 'SCHEDULE', 'RUNS', 'SET BY', 'MESSAGE'],
      plans.map((plan) => [
        plan.id,
        nameOf(plan.agentId),
        plan.waitingFor && !plan.nextRunAt
          ? `waits (${plan.waitingFor.kind})`
          : nextOf({ ...plan, dueAt: plan.nextRunAt, deferral: null }),
        plan.description,
        String(plan.runCount),
        plan.origin,
        clip(plan.message, SHOWN_MESSAGE_CHARS),
      ]),
    );

    for (const { id, deferral } of plans) if (deferral) complain(`${id} is deferred. ${deferral}`, 'yellow');
    for (const id of new Set(plans.map(({ agentId }) => agentId))) {
      for (const { warning } of await client.list<BudgetView>(`${agentPath(id)}/budgets`)) {
        if (warning) complain(`${nameOf(id)}: ${warning}`, 'yellow');
      }
    }
  });
}

export async function add(
  agent: string,
  schedule: string,
  message: string,
  options: AddOptions,
): Promise<void> {
  const { dir, json, timeZone, startsAt, endsAt, maxRunCount } = options;
  const body = { schedule, message, timeZone, startsAt, endsAt, maxRunCount };
  const plan = await withServer(dir, (client) => client.post<ChangedPlan>(`${agentPath(agent)}/plans`, body));

  sayPlan(plan, json);
  if (plan.warning) complain(plan.warning, 'yellow');
  if (!(await findServer(dir))) {
    complain('No server is running, so nothing fires until "retinue start".', 'yellow');
  }
}

export function change(
  verb: 'pause' | 'resume' | 'cancel',
  id: string,
  { dir, json }: PlansOptions,
): Promise<void> {
  return withServer(dir, async (client) => {
    const path = planPath(id);
    sayPlan(
      await (verb === 'cancel'
        ? client.call<PlanView>('DELETE', path)
        : client.post<PlanView>(`${path}/${verb}`)),
      json,
    );
  });
}

export function run(given: string, { dir, json, wait }: RunOptions): Promise<void> {
  const work = async (client: Client): Promise<void> => {
    const slot = await client.post<SlotView>(`${planPath(await planIdOf(client, given))}/run`);
    if (json) sayJson(slot);
    if (slot.outcome === 'failed') throw new Fault('unavailable', 'plan_failed', slot.reason ?? '');
    if (json) return;

    if (!slot.turnId) say(`Nothing to do. ${slot.reason}`);
    else if (wait) await sayReport(client, slot.turnId);
    else say('The wake-up is queued, and will be answered in the goal chat.');
  };
  return withServer(dir, work, NEEDS_TURN);
}

export async function review(agent: string, { dir, json }: PlansOptions): Promise<void> {
  const queued = await withServer(dir, (client) => client.post(`${agentPath(agent)}/review`), NEEDS_TURN);

  if (json) sayJson(queued);
  else say('The review is queued, and will be answered in the goal chat.');
}

export function slots(given: string, { dir, json }: PlansOptions): Promise<void> {
  return withServer(dir, async (client) => {
    const id = await planIdOf(client, given);
    const path = `${planPath(id)}/slots`;
    if (json) return sayJson(await client.list<SlotView>(path));

    const { timeZone } = await client.get<PlanView>(planPath(id));
    const { items } = await client.get<Page<SlotView>>(`${path}?limit=${SHOWN_SLOTS}`);
    if (items.length === 0) return say('No slot of this plan has fallen due yet.');

    sayTable(
      ['DUE', 'OUTCOME', 'WHY, OR WHAT CAME OF IT'],
      items.map((slot) => [
        localTime(Date.parse(slot.dueAt), timeZone),
        slot.count > 1
          ? `${slot.outcome} (${count(slot.count, 'slot')})`
          : slot.isManual
            ? `${slot.outcome} by hand`
            : slot.outcome,
        slot.reason ?? slot.turnState ?? '',
      ]),
    );
  });
}

/** An agent's name stands for its plan, if it has only one. */
async function planIdOf(client: Client, given: string): Promise<string> {
  const agents = await client.list<AgentView>('/api/v1/agents');
  if (!agents.some(({ slug }) => slug === given)) return given;

  const [plan, ...others] = await client.list<PlanView>(`${agentPath(given)}/plans`);
  if (plan && others.length === 0) return plan.id;

  const message = plan
    ? `${given} has ${others.length + 1} plans. Name one by its id, from "retinue plans ${given}".`
    : `${given} has no plan. Write a SCHEDULE in its book, or run "retinue plans add".`;
  throw new Fault('not-found', 'unknown_plan', message);
}

function sayPlan(plan: PlanView, json = false): void {
  if (json) sayJson(plan);
  else if (plan.dueAt) say(`Plan ${plan.id}: ${plan.description}. Next: ${nextOf(plan)}.`);
  else say(`Plan ${plan.id} ${plan.state === 'ended' ? 'has' : 'is'} ${plan.state}.`);
}

function nextOf({ dueAt, state, deferral, timeZone }: PlanView): string {
  if (dueAt === null) return state;
  return deferral ? 'deferred' : localTime(Date.parse(dueAt), timeZone);
}
