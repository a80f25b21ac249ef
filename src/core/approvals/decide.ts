import { isDeepStrictEqual } from 'node:util';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { Tx } from '../../db/database.ts';
import { hook } from '../../db/signals.ts';
import type { Action, Decision } from '../../harness/contract.ts';
import { saveToolCall, toolCallsOf } from '../chats/tool-calls.ts';
import { changeTurn, requeue } from '../turns/transition.ts';
import { lockTurn, NO_WAIT, type Turn } from '../turns/turn.ts';
import {
  type Approval,
  announceApproval,
  approvalWait,
  fingerprintOf,
  openApprovalsOf,
  toolFingerprintOf,
} from './approval.ts';
import { isGranted } from './grants.ts';

export const approvalRequested = hook<{ approval: Approval; turn: Turn }>('approval-requested');

/**
 * The answer to a locked, running turn's request, if a grant or a person has given one. Otherwise the request
 * is open when this returns, and asking again is harmless. An answer is used once, except that one about a host lasts
 * for the chain. `shown` is the action as people may see it.
 */
export async function askApproval(
  tx: Tx,
  turn: Turn,
  action: Action,
  shown: Action,
): Promise<Decision | undefined> {
  const { agentId } = turn;
  const rootId = turn.rootId ?? turn.id;
  const fingerprint = fingerprintOf(action);
  await lockTurn(tx, rootId);

  const earlier = await tx.sql
    .selectFrom('approvals')
    .selectAll()
    .where((eb) =>
      eb.and({ rootId, agentId, fingerprint, isUsed: action.kind === 'network' ? undefined : 0 }),
    )
    .where('state', '!=', 'withdrawn')
    .executeTakeFirst();
  if (earlier) return earlier.state === 'open' ? undefined : use(tx, earlier);

  const covering = action.kind === 'mcp' ? [fingerprint, toolFingerprintOf(action)] : [fingerprint];
  if (await isGranted(tx, agentId, covering)) return { allowed: true };

  const asked = { id: newId(), turnId: turn.id, rootId, chatId: turn.chatId, agentId, fingerprint };
  const approval = await tx.sql
    .insertInto('approvals')
    .values({ ...asked, action: JSON.stringify(shown), state: 'open', isUsed: 0, createdAt: tx.now })
    .returningAll()
    .executeTakeFirstOrThrow();

  await announceApproval(tx, approval);
  await showWait(tx, approval);
  await tx.fire(approvalRequested, { approval, turn });
  return undefined;
}

async function use(tx: Tx, approval: Approval): Promise<Decision> {
  await tx.sql.updateTable('approvals').set({ isUsed: 1 }).where('id', '=', approval.id).execute();
  return approval.state === 'allowed' ? { allowed: true } : { allowed: false, reason: denialOf(approval) };
}

function denialOf({ reason }: Approval): string {
  return `An admin denied this${reason ? `: ${reason}` : '.'}`;
}

export interface Verdict {
  decision: 'allow' | 'always' | 'always-tool' | 'deny';
  reason?: string;
  userId: string;
}

/** Answers a request, and queues its chain again if that was parked for it alone. */
export async function decide(tx: Tx, id: string, { decision, reason, userId }: Verdict): Promise<Approval> {
  const byId = tx.sql.selectFrom('approvals').selectAll().where('id', '=', id);
  const found = await byId.executeTakeFirst();
  if (!found) {
    throw new Fault('not-found', 'unknown_approval', 'There is no such approval. List the open ones.');
  }

  await lockTurn(tx, found.rootId);
  const { state, agentId, fingerprint, action } = await byId.executeTakeFirstOrThrow();
  if (state !== 'open') throw new Fault('conflict', 'already_decided', `This request was already ${state}.`);

  const approval = await tx.sql
    .updateTable('approvals')
    .set({
      state: decision === 'deny' ? 'denied' : 'allowed',
      reason: reason || null,
      decidedBy: userId,
      decidedAt: tx.now,
    })
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow();

  if (decision === 'always' || decision === 'always-tool') {
    const covered = decision === 'always' ? { fingerprint, action } : wholeTool(JSON.parse(action));
    const grant = { agentId, ...covered, createdAt: tx.now };
    await tx.sql
      .insertInto('grants')
      .values(grant)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  if (decision === 'deny') await denyParkedCall(tx, approval);
  await announceApproval(tx, approval);
  await showWait(tx, approval);
  return approval;
}

/** Parking cut off the call that asked, so no harness is left to report that it was denied. */
async function denyParkedCall(tx: Tx, approval: Approval): Promise<void> {
  const turn = await lockTurn(tx, approval.turnId);
  if (!turn || turn.state === 'running') return;

  const { tool, input }: Action = JSON.parse(approval.action);
  const calls = (await toolCallsOf(tx, [turn.id])).get(turn.id) ?? [];
  const cutOff = calls.filter(({ name, state }) => name === tool && state === 'interrupted');
  // Some harnesses word a request otherwise than its call.
  const call =
    cutOff.length === 1 ? cutOff[0] : cutOff.findLast((it) => isDeepStrictEqual(it.arguments, input));
  if (call) await saveToolCall(tx, turn, { ...call, state: 'denied', result: denialOf(approval) });
}

function wholeTool(action: Action): Pick<Approval, 'fingerprint' | 'action'> {
  if (action.kind !== 'mcp') {
    const message = 'Only the tool of an MCP server can be allowed with any input. Answer "always" instead.';
    throw new Fault('invalid', 'invalid_decision', message);
  }
  return { fingerprint: toolFingerprintOf(action), action: JSON.stringify({ ...action, input: null }) };
}

/** Brings the asking turn, and the first of its chain, in step with the requests that are still open. */
async function showWait(tx: Tx, { rootId, turnId }: Approval): Promise<void> {
  const open = await openApprovalsOf(tx, rootId);

  for (const id of new Set([rootId, turnId])) {
    const turn = await lockTurn(tx, id);
    const awaited = open.find((approval) => id === rootId || approval.turnId === id);

    if (turn?.state === 'waiting' && !awaited) await requeue(tx, turn);
    else if (turn?.state === 'waiting' || turn?.state === 'running') {
      await changeTurn(tx, turn, awaited ? approvalWait(awaited) : NO_WAIT);
    }
  }
}
