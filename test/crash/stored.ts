import type { Database } from '../../src/db/database.ts';

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string | null) {
  const groups = new Map<string | null, Item[]>();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return (key: string) => groups.get(key) ?? [];
}

export async function readAll({ sql }: Database) {
  return {
    turns: await sql.selectFrom('turns').selectAll().execute(),
    messages: await sql.selectFrom('messages').selectAll().orderBy('seq').execute(),
    attempts: await sql.selectFrom('attempts').selectAll().execute(),
    calls: await sql.selectFrom('toolCalls').selectAll().execute(),
    plans: await sql.selectFrom('plans').selectAll().execute(),
    errands: await sql.selectFrom('errands').selectAll().execute(),
    slots: await sql.selectFrom('slots').selectAll().execute(),
    deliveries: await sql.selectFrom('deliveries').selectAll().execute(),
  };
}
export type Stored = Awaited<ReturnType<typeof readAll>>;

/** Whether anything is still to be taken in, answered, fired or sent. One query, since work moves between them. */
export async function hasWork({ sql }: Database) {
  const open = sql
    .selectFrom('arrivals')
    .select('key')
    .where('outcome', '=', 'waiting')
    .unionAll(sql.selectFrom('errands').select('id as key').where('endedAt', 'is', null))
    .unionAll(sql.selectFrom('turns').select('id as key').where('endedAt', 'is', null))
    .unionAll(
      sql
        .selectFrom('plans')
        .select('id as key')
        .where('intervalMs', 'is', null)
        .where('dueAt', 'is not', null),
    )
    .unionAll(sql.selectFrom('deliveries').select('id as key').where('nextAt', 'is not', null));
  return (await open.execute()).length > 0;
}
