import type { Tx } from '../../db/database.ts';
import type { Reader, Tables } from '../../db/tables.ts';
import type { Action } from '../../harness/contract.ts';

export function grantsOf({ sql }: Reader, agentId: string): Promise<Tables['grants'][]> {
  return sql.selectFrom('grants').selectAll().where('agentId', '=', agentId).orderBy('createdAt').execute();
}

/** The hosts that an admin has allowed always. */
export async function grantedHosts(db: Reader, agentId: string): Promise<string[]> {
  const actions = (await grantsOf(db, agentId)).map(({ action }): Action => JSON.parse(action));
  return actions.flatMap((action) => (action.kind === 'network' ? action.host : []));
}

export async function isGranted({ sql }: Reader, agentId: string, fingerprints: string[]): Promise<boolean> {
  const grant = await sql
    .selectFrom('grants')
    .select('createdAt')
    .where('agentId', '=', agentId)
    .where('fingerprint', 'in', fingerprints)
    .executeTakeFirst();
  return grant !== undefined;
}

export async function takeGrantBack(tx: Tx, agentId: string, fingerprint: string): Promise<void> {
  await tx.sql
    .deleteFrom('grants')
    .where((eb) => eb.and({ agentId, fingerprint }))
    .execute();
}
