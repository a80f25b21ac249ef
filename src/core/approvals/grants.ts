import type { Tx } from '../../db/database.ts';
import type { Reader, Tables } from '../../db/tables.ts';
export function grantsOf({ sql }: Reader, agentId: string): Promise<Tables['grants'][]> {
  return sql.selectFrom('grants').selectAll().where('agentId', '=', agentId).orderBy('createdAt').execute();
}

export async function takeGrantBack(tx: Tx, agentId: string, fingerprint: string): Promise<void> {
  await tx.sql
    .deleteFrom('grants')
    .where((eb) => eb.and({ agentId, fingerprint }))
    .execute();
}
