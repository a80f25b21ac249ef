import { basename } from 'node:path';
import type { Database, Tx } from '../../../db/database.ts';
import type { Flag, Reader } from '../../../db/tables.ts';
import type { Project } from '../folder.ts';
import type { Checkout } from './checkout.ts';

export interface CheckoutRow {
  /** The name of the workspace's folder, and the checkout's path in that. */
  id: string;
  agentId: string;
  memberId: string | null;
  project: string;
  path: string;
  /** `Branches` as JSON. */
  branches: string;
  /** Its `setup=` has run to its end, well or not. */
  isSetUp: Flag;
  /** The latest turn to use it, and that turn's reply chat. */
  turnId: string | null;
  chatId: string | null;
  usedAt: number;
}

declare module '../../../db/tables.ts' {
  interface Tables {
    checkouts: CheckoutRow;
  }
}

/** Each branch as it was last seen, with its change. One that has none holds nothing that is not kept elsewhere. */
export type Branches = Map<string, { head: string; changeId: string | null }>;

function idOf({ workspace, path }: Checkout): string {
  return `${basename(workspace)}/${path}`;
}

export function findCheckout({ sql }: Reader, checkout: Checkout): Promise<CheckoutRow | undefined> {
  return sql.selectFrom('checkouts').selectAll().where('id', '=', idOf(checkout)).executeTakeFirst();
}

export function branchesOf(row: CheckoutRow | undefined): Branches {
  return new Map(JSON.parse(row?.branches ?? '[]'));
}

/** From here on it is not idle, so no node clears it away. */
export async function noteUse(tx: Tx, { agent, name }: Project, checkout: Checkout): Promise<void> {
  const owner = { agentId: agent.id, memberId: agent.memberId ?? null, project: name };
  await tx.sql
    .insertInto('checkouts')
    .values({ id: idOf(checkout), ...owner, path: checkout.path, branches: '[]', isSetUp: 0, usedAt: tx.now })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ usedAt: tx.now }))
    .execute();
}

export async function updateCheckout(
  tx: Tx,
  checkout: Checkout,
  {
    branches,
    ...rest
  }: Partial<Pick<CheckoutRow, 'isSetUp' | 'turnId' | 'chatId'>> & { branches?: Branches },
): Promise<void> {
  await tx.sql
    .updateTable('checkouts')
    .set({ ...rest, ...(branches && { branches: JSON.stringify([...branches]) }) })
    .where('id', '=', idOf(checkout))
    .execute();
}

export function checkoutsOfAgent({ sql }: Reader, agentId: string): Promise<CheckoutRow[]> {
  return sql.selectFrom('checkouts').selectAll().where('agentId', '=', agentId).orderBy('id').execute();
}

export function unusedSince({ sql }: Database, time: number): Promise<CheckoutRow[]> {
  return sql.selectFrom('checkouts').selectAll().where('usedAt', '<', time).orderBy('usedAt').execute();
}

/** Says whether it was still unused. */
export async function dropUnused(tx: Tx, { id, usedAt }: CheckoutRow): Promise<boolean> {
  const { numDeletedRows } = await tx.sql
    .deleteFrom('checkouts')
    .where((eb) => eb.and({ id, usedAt }))
    .executeTakeFirstOrThrow();
  return numDeletedRows > 0;
}
