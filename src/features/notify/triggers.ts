import { paragraphs } from '../../base/text.ts';
import { ANY_HARNESS, describeHold, type Hold, holdPlaced } from '../../core/accounts/holds.ts';
import { outageLasted } from '../../core/accounts/outages.ts';
import { covers, describeScope, type Scope } from '../../core/accounts/scope.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { type Approval, viewOfAction } from '../../core/approvals/approval.ts';
import { approvalRequested } from '../../core/approvals/decide.ts';
import type { Core } from '../../core/core.ts';
import { type Errand, errandOpened, withChoices } from '../../core/errands/errand.ts';
import { alerted, serverAlerted } from '../../core/outbox/alert.ts';
import { post, type Recipient } from '../../core/outbox/outbox.ts';
import { userById } from '../../core/people/users.ts';
import { turnEnded } from '../../core/turns/end.ts';
import { heldUpBy } from '../../core/turns/task.ts';
import { isForTeammate, isReport, type Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import type { Handler } from '../../db/signals.ts';
import { on } from '../../db/signals.ts';
import { urlOf } from './address.ts';

/** Each notification is written in the transaction of what it tells, so neither can exist without the other. */
export function notifyHandlers(core: Core): Handler[] {
  return [
    on(turnEnded, (tx, { turn, reply }) => onTurnEnded(tx, core, turn, reply)),
    on(holdPlaced, (tx, { hold, turn }) => onHold(tx, core, hold, turn)),
    on(outageLasted, async (tx, { scope, text, turn }) =>
      post(tx, recipientsOf(core, await agentsUnder(tx, core, scope, turn)), {
        type: 'hold',
        title: `${describeScope(scope)} is unavailable`,
        text,
        chatId: null,
        turnId: null,
      }),
    ),
    on(approvalRequested, (tx, { approval, turn }) => onApproval(tx, core, approval, turn)),
    on(errandOpened, (tx, errand) => onErrand(tx, core, errand)),
    on(serverAlerted, (tx, notification) =>
      post(tx, recipientsOf(core, core.agents.list()), { ...notification, chatId: null, turnId: null }),
    ),
    on(alerted, (tx, { agentId, what, ...notification }) => {
      const agent = core.agents.require(agentId);
      return post(tx, recipientsOf(core, [agent]), {
        ...notification,
        title: `${agent.name} ${what}`,
        turnId: null,
      });
    }),
  ];
}

/** Each URL once, however many books and variables lead to it. */
export function recipientsOf({ config }: Core, agents: Agent[], isQuiet = false): Recipient[] {
  const byUrl = new Map<string, Recipient>();

  for (const { id: agentId, definition } of agents) {
    for (const { address, always } of definition.notify) {
      const url = urlOf(address, config.environment()) ?? address;
      if ((always || !isQuiet) && !byUrl.has(url)) byUrl.set(url, { agentId, address });
    }
  }
  return [...byUrl.values()];
}

async function onTurnEnded(tx: Tx, deps: Core, turn: Turn, reply: string | null): Promise<void> {
  const agent = deps.agents.find(turn.agentId);
  // How a teammate's turn went is for its caller to tell.
  if (!agent?.definition.notify.length || isForTeammate(turn)) return;
  // A member's reminder is for that member alone.
  if (isReport(turn) && (await userById(tx, turn.userId))?.role === 'member') return;

  const recipients = recipientsOf(deps, [agent], !!turn.isQuiet);
  const about = { chatId: turn.replyChatId, turnId: turn.id };

  if (turn.state === 'failed') {
    const title = `A turn of ${agent.name} failed`;
    await post(tx, recipients, { type: 'failure', title, text: turn.errorMessage ?? '', ...about });
  } else if (reply !== null && isReport(turn)) {
    const text = turn.isQuiet ? 'Nothing to report.' : paragraphs(turn.caveat, reply);
    await post(tx, recipients, { type: 'report', title: `${agent.name} reports`, text, ...about });
  }
}

/** Those that a hold or an outage concerns. Those that the turn holds up may run on other models themselves. */
async function agentsUnder(
  tx: Tx,
  { agents, harnesses }: Core,
  scope: Scope,
  turn: Turn | null,
): Promise<Agent[]> {
  const waiting = turn ? (await heldUpBy(tx, turn)).agentIds : [];

  return agents.list().filter(({ id, definition }) => {
    if (definition.notify.length === 0) return false;
    if (waiting.includes(id)) return true;

    const lineup = harnesses.lineupOf(definition);
    return lineup.length > 0 ? lineup.some((target) => covers(scope, target)) : scope.account === ANY_HARNESS;
  });
}

async function onHold(tx: Tx, deps: Core, hold: Hold, turn: Turn | null): Promise<void> {
  // Workers come and go, and need not each have every harness.
  if (deps.config.role === 'worker' && !turn) return;

  const isOneOfMany = tx.dialect === 'postgres' && hold.node !== '';
  await post(tx, recipientsOf(deps, await agentsUnder(tx, deps, hold, turn)), {
    type: 'hold',
    title: hold.account === ANY_HARNESS ? 'No harness is usable' : `${describeScope(hold)} is on hold`,
    text: paragraphs(
      describeHold(hold),
      isOneOfMany && `This is so on ${hold.node}. Any other node goes on.`,
    ),
    chatId: null,
    turnId: null,
  });
}

/** The agent whose turn began the work waits too, so its people are told as well. */
async function onApproval(tx: Tx, deps: Core, approval: Approval, turn: Turn): Promise<void> {
  const { root, agentIds } = await heldUpBy(tx, turn);
  const agent = deps.agents.require(turn.agentId);
  const waiting = agentIds.map((id) => deps.agents.require(id));

  await post(tx, recipientsOf(deps, waiting), {
    type: 'approval',
    title: `${agent.name} asks for approval`,
    text: `It wants to ${viewOfAction(approval.action).summary}`,
    chatId: root.chatId,
    turnId: root.id,
  });
}

async function onErrand(tx: Tx, deps: Core, errand: Errand): Promise<void> {
  // A question for a member is for that member alone.
  if (errand.kind !== 'question' || (await userById(tx, errand.userId))?.role === 'member') return;
  const agent = deps.agents.require(errand.agentId);

  await post(tx, recipientsOf(deps, [agent, deps.agents.require(errand.replyAgentId)]), {
    type: 'question',
    title: `${agent.name} has a question`,
    text: withChoices(errand),
    chatId: errand.replyChatId,
    turnId: errand.turnId,
  });
}
