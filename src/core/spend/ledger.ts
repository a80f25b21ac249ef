import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { topic } from '../../db/signals.ts';
import type { Usage } from '../../harness/contract.ts';
import type { Turn } from '../turns/turn.ts';
import { lockTurn, updateTurn } from '../turns/turn.ts';

/** One call of a model, or one report where its calls cannot be seen. It outlives its turn and its chat. */
interface Entry {
  turnId: string;
  attempt: number;
  /** Counts the attempt's entries from 1, so that none is booked twice. */
  number: number;
  at: number;
  payer: Turn['payer'];
  userId: string | null;
  /** These three are of the turn that began the chain. */
  agentId: string;
  planId: string | null;
  rootId: string;
  account: string | null;
  model: string | null;
  /** With no tokens, the entry says only that a turn ran. */
  freshTokens: number | null;
  cachedTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
  /** `metered`: we saw the call. `reported`: the harness told us. */
  basis: 'metered' | 'reported';
}

declare module '../../db/tables.ts' {
  interface Tables {
    spend: Entry;
  }
}

export type Call = Pick<Entry, 'number' | 'at' | 'agentId' | 'account' | 'model' | 'basis'> & {
  usage: Usage;
};

export const usageBooked = topic<Usage & Pick<Entry, 'at'>>('usage-booked');

const insertEntry = prepared((sql, entry: Entry) =>
  sql
    .insertInto('spend')
    .values(entry)
    .onConflict((conflict) => conflict.doNothing())
    .returning('number'),
);

function entryOf({
  id,
  fence,
  payer,
  userId,
  planId,
  rootId,
}: Turn): Pick<Entry, 'turnId' | 'attempt' | 'payer' | 'userId' | 'planId' | 'rootId'> {
  return { turnId: id, attempt: fence, payer, userId, planId, rootId: rootId ?? id };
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

  for (const { usage: given, ...call } of calls) {
    const usage = {
      inputTokens: Math.round(given.inputTokens),
      outputTokens: Math.round(given.outputTokens),
      costUsd: given.costUsd,
    };
    const { inputTokens, ...rest } = usage;
    const cachedTokens = Math.min(Math.round(given.cachedTokens ?? 0), inputTokens);
    const entry = {
      ...entryOf(claimed),
      ...call,
      ...rest,
      cachedTokens,
      freshTokens: inputTokens - cachedTokens,
    };
    if ((await insertEntry(tx, entry)).length === 0) continue;

    tx.publish(usageBooked, { ...usage, at: call.at });
    const root = turn?.rootId && (await lockTurn(tx, turn.rootId));
    if (root) await addToTotals(tx, root, usage);
    turn &&= await addToTotals(tx, turn, usage);
  }
  return turn as Locked;
}

function addToTotals(tx: Tx, turn: Turn, { inputTokens, outputTokens, costUsd }: Usage): Promise<Turn> {
  return updateTurn(tx, turn, {
    inputTokens: (turn.inputTokens ?? 0) + inputTokens,
    outputTokens: (turn.outputTokens ?? 0) + outputTokens,
    costUsd: costUsd === null ? turn.costUsd : (turn.costUsd ?? 0) + costUsd,
  });
}

/** For an attempt that ran and reported nothing, which a budget in turns must still count. */
export async function bookUnreported(tx: Tx, turn: Turn): Promise<void> {
  if (turn.rootId !== null || turn.inputTokens !== null) return;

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
  });
}
