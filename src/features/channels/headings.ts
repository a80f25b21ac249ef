import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';
import type { Incoming } from './channel.ts';

declare module '../../db/tables.ts' {
  interface Tables {
    /** What a letter must know of the latest message at a place, for a service whose replies name what they answer. */
    headings: { botId: string; place: string; pairingId: string; heading: string };
  }
}

export async function keepHeading(
  tx: Tx,
  pairingId: string,
  botId: string,
  message: Incoming,
): Promise<void> {
  const { place, heading } = message;
  if (heading === undefined) return;

  await tx.sql
    .insertInto('headings')
    .values({ botId, place, pairingId, heading })
    .onConflict((conflict) => conflict.columns(['botId', 'place']).doUpdateSet({ pairingId, heading }))
    .execute();
}

export async function headingAt(
  { sql }: Reader,
  { botId, place }: { botId: string; place: string },
): Promise<string | undefined> {
  const headings = sql.selectFrom('headings').select('heading');
  return (await headings.where((eb) => eb.and({ botId, place })).executeTakeFirst())?.heading;
}
