import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { topic } from '../../db/signals.ts';
import type { Flag, Reader } from '../../db/tables.ts';
import type { Usage } from '../../harness/contract.ts';
import type { Turn } from '../turns/turn.ts';
import { lockTurn, taskOf, updateTurn } from '../turns/turn.ts';
import type { Cost } from './prices.ts';

/** One call of a model, or one report where its calls cannot be seen. It outlives its turn and its chat. */
interface Entry {
  turnId: string;
  attempt: number;
  /** Counts the attempt's entries from 1, so that none is booked twice. */
  number: number;
  at: number;
  payer: Turn['payer'];
  userId: string | null;
  /** These three are of the turn that began the task. */
  agentId: string;
  planId: string | null;
  rootId: string;
  account: string | null;
  model: string | null;
  /** With no tokens, the entry says only that a turn ran. */
  freshTokens: number | null;
  cachedTokens: number | null;
  outputTokens: number | null;
  /** Below zero where a harness's total corrects the prices of its earlier calls. */
  costUsd: number | null;
  pricedBy: Cost['pricedBy'];
  /** Otherwise the account is a subscription, and the cost is what the call would have cost without one. */
  isBilled: Flag;
  /** An admin has since let its turn go on, so no ceiling per turn counts it. */
  isExcused: Flag;
  /** `metered`: we saw the call. `reported`: the harness told us. */
  basis: 'metered' | 'reported';
}

declare module '../../db/tables.ts' {
  interface Tables {
    spend: Entry;
  }
}

export type Call = Pick<
  Entry,
  'number' | 'at' | 'agentId' | 'account' | 'model' | 'basis' | 'pricedBy' | 'isBilled'
> & {
  usage: Usage;
};

export const usageBooked = topic<Usage & Pick<Entry, 'at' | 'userId'>>('usage-booked');

const insertEntry = prepared((sql, entry: Entry) =>
  sql
    .insertInto('spend')
    .values(entry)
    .onConflict((conflict) => conflict.doNothing())
    .returning('number'),
);

function entryOf(
  turn: Turn,
): Pick<Entry, 'turnId' | 'attempt' | 'payer' | 'userId' | 'planId' | 'rootId' | 'isExcused'> {
  const { id, fence, payer, userId, planId } = turn;
  return { turnId: id, attempt: fence, payer, userId, planId, rootId: taskOf(turn), isExcused: 0 };
}

/**
 * Books an attempt's calls. No fence stands in the way: they are paid for even if the attempt is over, or its chat
 * gone. `locked` is the turn as it now is, if it still exists, and is returned with its new totals.
 */
export async function book<Locked extends Turn | undefined>(
  tx: Tx,
  claimed: Turn,
  calls: Call[],
  locked: Locked,
): Promise<Locked> {
  let turn: Turn | undefined = locked;

  for (const { usage, ...call } of calls) {
    const { inputTokens, cachedTokens = 0, outputTokens, costUsd } = usage;
    const tokens = { freshTokens: inputTokens - cachedTokens, cachedTokens, outputTokens };
    if ((await insertEntry(tx, { ...entryOf(claimed), ...call, ...tokens, costUsd })).length === 0) continue;

    tx.publish(usageBooked, { inputTokens, outputTokens, costUsd, at: call.at, userId: claimed.userId });
    const root = turn?.rootId && (await lockTurn(tx, turn.rootId));
    if (root) await addToTotals(tx, root, usage, call);
    turn &&= await addToTotals(tx, turn, usage, call);
  }
  return turn as Locked;
}

function addToTotals(
  tx: Tx,
  turn: Turn,
  { inputTokens, outputTokens, costUsd }: Usage,
  { isBilled, pricedBy }: Pick<Call, 'isBilled' | 'pricedBy'>,
): Promise<Turn> {
  const guess = pricedBy === 'guess' ? 'unknown-price' : null;
  return updateTurn(tx, turn, {
    inputTokens: (turn.inputTokens ?? 0) + inputTokens,
    outputTokens: (turn.outputTokens ?? 0) + outputTokens,
    costUsd: costUsd === null ? turn.costUsd : (turn.costUsd ?? 0) + costUsd,
    estimate: turn.estimate ?? (isBilled ? guess : 'subscription'),
  });
}

/** All that a ledger holds, which only a scratch kernel's is small enough for. */
export function allEntries({ sql }: Reader): Promise<Entry[]> {
  return sql.selectFrom('spend').selectAll().execute();
}

/** Books the entries of another ledger as a person's spending. One that is here already is passed over. */
export async function bookCopies(
  tx: Tx,
  entries: Entry[],
  { userId, agentId }: { userId: string; agentId: string },
): Promise<void> {
  for (const entry of entries) {
    const added = await insertEntry(tx, { ...entry, payer: 'person', planId: null, userId, agentId });
    if (added.length === 0) continue;

    const { freshTokens, cachedTokens, outputTokens, costUsd, at } = entry;
    const inputTokens = (freshTokens ?? 0) + (cachedTokens ?? 0);
    tx.publish(usageBooked, { inputTokens, outputTokens: outputTokens ?? 0, costUsd, at, userId });
  }
}

/** Whether anything was billed for the account's model since then. With no model, for any of its models. */
export async function hasBeenBilled(
  { sql }: Reader,
  { account, model }: { account: string; model: string | null },
  since: number,
): Promise<boolean> {
  const billed = sql
    .selectFrom('spend')
    .select('at')
    .where((eb) => eb.and({ account, model: model ?? undefined, isBilled: 1 as const }))
    .where('costUsd', '>', 0)
    .where('at', '>=', since);
  return !!(await billed.limit(1).executeTakeFirst());
}

/** For an attempt that ran and reported nothing, which a budget in turns must still count. */
export async function bookUnreported(tx: Tx, turn: Turn): Promise<void> {
  if (taskOf(turn) !== turn.id || turn.inputTokens !== null) return;

  const { agentId, harness: account, model, claimedAt } = turn;
  const unknown = { freshTokens: null, cachedTokens: null, outputTokens: null, costUsd: null };
  await insertEntry(tx, {
    ...entryOf(turn),
    ...unknown,
    number: 0,
    at: claimedAt ?? tx.now,
    agentId,
    account,
    model,
    basis: 'reported',
    pricedBy: null,
    isBilled: 1,
  });
}
