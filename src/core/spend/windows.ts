import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import type { UsageWindow } from '../../harness/contract.ts';

declare module '../../db/tables.ts' {
  interface Tables {
    /** What each subscription last said of its allowances. */
    usageWindows: UsageWindow & { account: string };
  }
}

export async function noteWindow(
  tx: Tx,
  account: string,
  { name, usedPercent, resetsAt }: UsageWindow,
): Promise<void> {
  const state = { usedPercent, resetsAt: Math.ceil(resetsAt) };
  await tx.sql
    .insertInto('usageWindows')
    .values({ account, name, ...state })
    .onConflict((conflict) => conflict.columns(['account', 'name']).doUpdateSet(state))
    .execute();
}

/** Of the account's windows that are used that far, the one that resets last. */
export function windowUsedTo(
  { sql }: Reader,
  account: string,
  percent: number,
  now: number,
): Promise<UsageWindow | undefined> {
  return sql
    .selectFrom('usageWindows')
    .selectAll()
    .where('account', '=', account)
    .where('usedPercent', '>=', percent)
    .where('resetsAt', '>', now)
    .orderBy('resetsAt', 'desc')
    .executeTakeFirst();
}
