import { hash } from 'node:crypto';
import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { clip } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import type { Page, Paging } from '../../db/paging.ts';
import { readPage } from '../../db/paging.ts';
import { prepared } from '../../db/prepared.ts';
import { hook, topic } from '../../db/signals.ts';
import type { Flag, Reader } from '../../db/tables.ts';
import type { Action } from '../../harness/contract.ts';
import { appendEvent } from '../chats/events.ts';
import type { Turn } from '../turns/turn.ts';
import { findTurn } from '../turns/turn.ts';

export interface Approval {
  id: string;
  /** The turn that asked, and the first of its chain, which is the one that waits. */
  turnId: string;
  rootId: string;
  chatId: string;
  agentId: string;
  fingerprint: string;
  /** JSON of the `Action`. */
  action: string;
  state: 'open' | 'allowed' | 'denied' | 'withdrawn';
  reason: string | null;
  decidedBy: string | null;
  /** The harness has been given the answer. */
  isUsed: Flag;
  createdAt: number;
  decidedAt: number | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    approvals: Approval;
    /** Actions that were allowed always. */
    grants: { agentId: string; fingerprint: string; action: string; createdAt: number };
  }
}

export const ActionView = z.object({
  kind: z.string().describe('read, edit, command, web, network, mcp or other'),
  summary: z.string(),
  tool: z.string(),
  input: z.unknown(),
  command: z.string().optional(),
  host: z.string().optional(),
  paths: z.array(z.string()).optional(),
  diff: z.string().optional(),
  effect: z
    .string()
    .optional()
    .describe('What an MCP tool says of itself: read-only, destructive or unknown'),
});
export type ActionView = z.infer<typeof ActionView>;

export const ApprovalView = z
  .object({
    id: z.string(),
    turnId: z.string(),
    chatId: z.string(),
    agentId: z.string(),
    action: ActionView,
    state: z.string().describe('open, allowed, denied or withdrawn'),
    reason: z.string().nullable(),
    createdAt: z.iso.datetime(),
    decidedAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'Approval' });
export type ApprovalView = z.infer<typeof ApprovalView>;

export const approvalsChanged = topic('approvals');

/** A request was allowed, denied or withdrawn. */
export const approvalClosed = hook<Approval>('approval-closed');

export function viewOfAction(json: string): ActionView {
  const action: Action = JSON.parse(json);
  return { ...action, summary: describeAction(action) };
}

export function viewOfApproval(approval: Approval): ApprovalView {
  const { id, turnId, chatId, agentId, state, reason } = approval;
  const times = { createdAt: isoTime(approval.createdAt), decidedAt: isoTime(approval.decidedAt) };
  return { id, turnId, chatId, agentId, action: viewOfAction(approval.action), state, reason, ...times };
}

/** Completes "The agent wants to …". */
function describeAction(action: Action): string {
  switch (action.kind) {
    case 'command':
      return `run ${clip(action.command, 300)}`;
    case 'edit':
      return `change ${clip(action.paths.join(', '), 300)}`;
    case 'read':
      return `read ${clip(action.paths.join(', '), 300)}`;
    case 'network':
      return `reach ${action.host}`;
    default:
      return `use ${action.tool}`;
  }
}

/** An answer or a plain grant covers the tool and its exact input, and nothing else. */
export function fingerprintOf({ tool, input }: Action): string {
  return hash('sha256', JSON.stringify([tool, input]), 'base64url');
}

/** That of a grant for an MCP tool, whatever its input. */
export function toolFingerprintOf({ tool }: Action): string {
  return hash('sha256', JSON.stringify([tool]), 'base64url');
}

export function approvalWait({ action }: Approval): Pick<Turn, 'waitKind' | 'waitMessage'> {
  return {
    waitKind: 'approval',
    waitMessage: `Waiting for an admin to allow or deny: ${viewOfAction(action).summary}`,
  };
}

const selectOpen = prepared((sql, { rootId }: { rootId: string }) =>
  sql
    .selectFrom('approvals')
    .selectAll()
    .where('rootId', '=', rootId)
    .where('state', '=', 'open')
    .orderBy('createdAt'),
);

export function openApprovalsOf(reader: Reader, rootId: string): Promise<Approval[]> {
  return selectOpen(reader, { rootId });
}

/** Tells the chat that asked, and the one where its chain began. */
export async function announceApproval(tx: Tx, approval: Approval): Promise<void> {
  const root = await findTurn(tx, approval.rootId);
  for (const chatId of new Set([root?.chatId ?? approval.chatId, approval.chatId])) {
    await appendEvent(tx, chatId, 'approval', viewOfApproval(approval));
  }
  tx.publish(approvalsChanged, undefined);
  if (approval.state !== 'open') await tx.fire(approvalClosed, approval);
}

/** Closes the requests that nobody waits for any more: a whole chain's, or one of its turn's. */
export async function withdrawApprovals(
  tx: Tx,
  { rootId, turnId }: { rootId: string; turnId?: string | null },
): Promise<void> {
  for (const approval of await openApprovalsOf(tx, rootId)) {
    if (turnId && approval.turnId !== turnId) continue;

    const changes = { state: 'withdrawn', decidedAt: tx.now } as const;
    await tx.sql.updateTable('approvals').set(changes).where('id', '=', approval.id).execute();
    await announceApproval(tx, { ...approval, ...changes });
  }
}

/** Oldest first. With `rootId`, only those of that chain. */
export function listOpenApprovals(
  { sql }: Reader,
  rootId: string | undefined,
  paging: Paging,
): Promise<Page<Approval>> {
  const open = sql
    .selectFrom('approvals')
    .selectAll()
    .where((eb) => eb.and({ state: 'open', rootId }));
  return readPage(open, ['approvals', 'createdAt', 'asc'], paging);
}

/** The answers that came while a chain was parked. */
export function unusedAnswersOf({ sql }: Reader, rootId: string): Promise<Approval[]> {
  return sql
    .selectFrom('approvals')
    .selectAll()
    .where('rootId', '=', rootId)
    .where('state', 'in', ['allowed', 'denied'])
    .where('isUsed', '=', 0)
    .execute();
}
