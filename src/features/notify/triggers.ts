import type { Agent } from '../../core/agents/agents.ts';
import { paragraphs } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { accountOf, type Harnesses } from '../../harness/harnesses.ts';
import { slotFailed } from '../plans/wake-up.ts';
import { type Approval, viewOfAction } from '../../core/approvals/approval.ts';
import { budgetSpent } from '../../core/spend/budget.ts';
import { approvalRequested } from '../../core/approvals/decide.ts';
import { turnEnded } from '../../core/turns/end.ts';
import { ANY_HARNESS, describeHold, type Hold, holdPlaced } from '../../core/accounts/holds.ts';
import { outageLasted } from '../../core/accounts/outages.ts';
import { findTurn, type Turn } from '../../core/turns/turn.ts';
import { urlOf } from './address.ts';
import { type Notification, post, type Recipient } from '../../core/outbox/outbox.ts';
import type { SendDeps } from './send.ts';

type TriggerDeps = SendDeps & { harnesses: Harnesses; isWorker: boolean };

/** Each notification is written in the transaction of what it tells, so neither can exist without the other. */
export function registerTriggers(deps: TriggerDeps): void {
  const { db, agents } = deps;

  db.on(turnEnded, (tx, { turn, reply }) => onTurnEnded(tx, deps, turn, reply));
  db.on(holdPlaced, (tx, { hold, turn }) => onHold(tx, deps, hold, turn));
  db.on(approvalRequested, (tx, { approval, turn }) => onApproval(tx, deps, approval, turn));

  const relay =
    (type: Notification['type'], what: string) =>
    (tx: Tx, { agentId, chatId, text }: { agentId: string; chatId: string; text: string }): Promise<void> => {
      const agent = agents.require(agentId);
      return post(tx, recipientsOf(deps, [agent]), {
        type,
        title: `${agent.name} ${what}`,
        text,
        chatId,
        turnId: null,
      });
    };
  db.on(budgetSpent, relay('budget', 'has spent its budget'));
  db.on(outageLasted, relay('hold', 'is waiting for its model'));
  db.on(slotFailed, relay('failure', 'could not run a plan'));
}

/** Each URL once, however many books and variables lead to it. */
export function recipientsOf({ environment }: SendDeps, agents: Agent[], isQuiet = false): Recipient[] {
  const byUrl = new Map<string, Recipient>();

  for (const { id: agentId, definition } of agents) {
    for (const { address, always } of definition.notify) {
      const url = urlOf(address, environment()) ?? address;
      if ((always || !isQuiet) && !byUrl.has(url)) byUrl.set(url, { agentId, address });
    }
  }
  return [...byUrl.values()];
}

async function onTurnEnded(tx: Tx, deps: SendDeps, turn: Turn, reply: string | null): Promise<void> {
  const agent = deps.agents.find(turn.agentId);
  // How a consultation went is for its caller to tell.
  if (!agent?.definition.notify.length || turn.lane === 'consultation') return;

  const recipients = recipientsOf(deps, [agent], !!turn.isQuiet);
  const about = { chatId: turn.chatId, turnId: turn.id };

  if (turn.state === 'failed') {
    const title = `A turn of ${agent.name} failed`;
    await post(tx, recipients, { type: 'failure', title, text: turn.errorMessage ?? '', ...about });
  } else if (reply !== null && turn.lane === 'unattended') {
    const text = turn.isQuiet ? 'Nothing to report.' : paragraphs(turn.caveat, reply);
    await post(tx, recipients, { type: 'report', title: `${agent.name} reports`, text, ...about });
  }
}

async function onHold(tx: Tx, deps: TriggerDeps, hold: Hold, turn: Turn | null): Promise<void> {
  // Workers come and go, and need not each have every harness.
  if (deps.isWorker && !turn) return;

  const held = deps.agents.list().filter(({ id, definition }) => {
    if (definition.notify.length === 0) return false;

    const accounts = deps.harnesses.lineupOf(definition).map(accountOf);
    return id === turn?.agentId || (accounts.length > 0 ? accounts : [ANY_HARNESS]).includes(hold.account);
  });

  const isOneOfMany = tx.dialect === 'postgres' && hold.node !== '';
  await post(tx, recipientsOf(deps, held), {
    type: 'hold',
    title: hold.account === ANY_HARNESS ? 'No harness is usable' : `${hold.account} is on hold`,
    text: paragraphs(
      describeHold(hold),
      isOneOfMany && `This is so on ${hold.node}. Any other node goes on.`,
    ),
    chatId: null,
    turnId: null,
  });
}

/** The agent whose turn began the chain waits too, so its people are told as well. */
async function onApproval(tx: Tx, deps: SendDeps, approval: Approval, turn: Turn): Promise<void> {
  const root = (turn.rootId && (await findTurn(tx, turn.rootId))) || turn;
  const agent = deps.agents.require(turn.agentId);

  await post(tx, recipientsOf(deps, [agent, deps.agents.require(root.agentId)]), {
    type: 'approval',
    title: `${agent.name} asks for approval`,
    text: `It wants to ${viewOfAction(approval.action).summary}`,
    chatId: root.chatId,
    turnId: root.id,
  });
}
