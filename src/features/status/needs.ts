import { count } from '../../base/text.ts';
import { ANY_HARNESS, type Hold, viewOfHold } from '../../core/accounts/holds.ts';
import { outagesOf } from '../../core/accounts/outage-waits.ts';
import { describeScope } from '../../core/accounts/scope.ts';
import type { Core } from '../../core/core.ts';
import { type Need, need } from '../../core/needs.ts';
import { maySeeAgent } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { listTurns } from '../../core/turns/queries.ts';
import { viewOfTurn } from '../../core/turns/turn.ts';
import { type Outlook, spentBudgets } from '../plans/index.ts';
import { type AgentStatus, statusOf } from './agent-status.ts';
import { inboxOf } from './inbox.ts';
import { brokenBooksOf } from './routes.ts';

const STOPPED_AT_ONCE = 20;
const HIDES_NO_BUDGET = ['budget', 'paused', 'archived'];

/** What the kernel has for a person. Each feature adds its own. */
export async function kernelNeeds(core: Core, user: User): Promise<Need[]> {
  const isAdmin = user.role === 'admin';
  const agents = core.agents.list().filter((agent) => maySeeAgent(user, agent));
  const { statuses, runs } = await statusOf(core, agents, isAdmin ? undefined : user.id);
  const held = statuses.filter(({ waitingFor }) => waitingFor?.kind === 'hold');
  const busy = statuses.filter(({ waitingFor }) => waitingFor && !HIDES_NO_BUDGET.includes(waitingFor.kind));

  return [
    ...(isAdmin ? await ofStoppedTurns(core) : []),
    ...(isAdmin || held.length > 0 ? core.holds.active().map((hold) => ofHold(hold, isAdmin)) : []),
    ...(isAdmin ? await ofOutages(core) : []),
    ...[...statuses, ...(await behindWaits(core, busy, runs))].flatMap((wait) => ofWait(core, wait, isAdmin)),
    ...(isAdmin ? ofBrokenBooks(core) : []),
    ...(await ofUnread(core, user)),
  ];
}

async function ofStoppedTurns({ db, agents }: Core): Promise<Need[]> {
  const { items } = await listTurns(db, { state: 'stopped' }, { limit: STOPPED_AT_ONCE });
  return items.map((turn) =>
    need({
      kind: 'stopped',
      id: turn.id,
      agentId: turn.agentId,
      title: `A turn of ${agents.nameOf(turn.agentId)} waits for you`,
      text: turn.waitMessage ?? '',
      link: `/chats/${turn.chatId}`,
      detail: viewOfTurn(turn),
    }),
  );
}

function ofHold(hold: Hold, needsAction: boolean): Need {
  const [detail, id] = [viewOfHold(hold), describeScope(hold)];
  const title = hold.account === ANY_HARNESS ? 'No harness is connected' : `${id} is on hold`;
  return need({
    kind: 'hold',
    id,
    title,
    text: hold.message,
    link: '/',
    until: detail.until,
    needsAction,
    detail,
  });
}

async function ofOutages({ db }: Core): Promise<Need[]> {
  return (await outagesOf(db)).map((detail) => {
    const { harness, model, turns, message: text, until } = detail;
    const title = `${model ?? harness} is away, with ${count(turns, 'turn')} waiting`;
    return need({ kind: 'outage', id: `${harness} ${model}`, title, text, link: '/', until, detail });
  });
}

type Wait = Pick<AgentStatus, 'agentId' | 'waitingFor' | 'chatId'>;

/** An agent's state names only one wait. A spent budget would still stop its plans once that is over. */
async function behindWaits(core: Core, busy: AgentStatus[], runs: Outlook[]): Promise<Wait[]> {
  const plans = runs
    .map(({ plan }) => plan)
    .filter((plan) => busy.some(({ agentId }) => agentId === plan.agentId));
  const spent = await spentBudgets(core, new Set(plans.map(({ agentId }) => agentId)));

  return [...spent]
    .filter(([agentId, { until }]) =>
      plans.some((plan) => plan.agentId === agentId && (plan.dueAt ?? Infinity) < Date.parse(until ?? '')),
    )
    .map(([agentId, waitingFor]) => ({ agentId, waitingFor, chatId: null }));
}

/** An agent's work is held up by something that has no entry of its own for this reader. */
function ofWait({ agents }: Core, { agentId, waitingFor, chatId }: Wait, isAdmin: boolean): Need[] {
  if (!waitingFor) return [];

  const { kind, message: text, until } = waitingFor;
  const isBudget = kind === 'budget' && until !== null;
  const isTold = isAdmin
    ? isBudget || ['back-off', 'deferred'].includes(kind) || (kind === 'paused' && chatId !== null)
    : !['hold', 'slot', 'chat'].includes(kind) && (kind !== 'paused' || chatId !== null);
  if (!isTold) return [];

  const { name, slug } = agents.require(agentId);
  const elsewhere = isAdmin ? `/agents/${slug}/${isBudget ? 'activity/spending' : 'plans'}` : '/plans';
  return [
    need({
      kind: 'wait',
      id: `${agentId} ${kind}`,
      agentId,
      title: isBudget ? `${name} is out of budget` : `${name} has work that waits`,
      text,
      link: chatId ? `/chats/${chatId}` : elsewhere,
      until,
      needsAction: isAdmin && kind !== 'back-off',
    }),
  ];
}

function ofBrokenBooks(core: Core): Need[] {
  return brokenBooksOf(core).map((detail) => {
    const { path, diagnostics } = detail;
    const error = diagnostics.find(({ severity }) => severity === 'error');
    const [title, link] = [`${path} is broken`, `/book?${new URLSearchParams({ path })}`];
    return need({
      kind: 'broken-book',
      id: path,
      title,
      text: `Line ${error?.line}: ${error?.message}`,
      link,
      detail,
    });
  });
}

async function ofUnread(core: Core, user: User): Promise<Need[]> {
  return (await inboxOf(core, user)).map((detail) => {
    const { kind, chat, text, endedAt } = detail;
    const { agentId } = chat;
    const title = `${core.agents.nameOf(agentId)} has ${count(detail.count, `new ${kind}`)}`;
    return need({
      kind,
      id: `${chat.id} ${endedAt}`,
      agentId,
      title,
      text,
      link: `/chats/${chat.id}`,
      detail,
    });
  });
}
