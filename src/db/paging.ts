import { type SelectQueryBuilder, sql } from 'kysely';
import * as z from 'zod';
import { Fault } from '../base/errors.ts';
import type { Tables } from './tables.ts';

export const Paging = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: z.string().optional().describe('The `next` of the page before'),
});
export type Paging = z.infer<typeof Paging>;

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export function PageOf<Item>(
  item: z.ZodType<Item>,
): z.ZodObject<{ items: z.ZodArray<z.ZodType<Item>>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

/** Where a page ended, in a list ordered by a number and then by an id. */
export type Cursor = [order: number, id: string];

const Cursor = z.tuple([z.int(), z.string()]);

export function readCursor({ cursor }: Paging): Cursor | undefined {
  if (!cursor) return undefined;
  try {
    return Cursor.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new Fault(
      'invalid',
      'invalid_cursor',
      'The cursor is not valid. Pass the "next" of the page before, unchanged.',
    );
  }
}

/** `rows` are read with a limit one higher than the page's, which tells whether there is more. */
export function pageOf<Row>(rows: Row[], limit: number, cursorOf: (row: Row) => Cursor): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const next = last === undefined ? null : Buffer.from(JSON.stringify(cursorOf(last))).toString('base64url');
  return { items: rows.slice(0, limit), next };
}

/** Reads a page of a table's rows, ordered by one of its times and then by id. */
export async function readPage<
  From extends keyof Tables,
  Time extends string,
  Row extends Record<Time, number> & { id: string },
>(
  rows: SelectQueryBuilder<Tables, From, Row>,
  [table, time, direction]: [table: From, time: Time, direction: 'asc' | 'desc'],
  paging: Paging,
): Promise<Page<Row>> {
  const [first, second] = [sql.ref(`${table}.${time}`), sql.ref(`${table}.id`)];
  const cursor = readCursor(paging);
  const beyond = sql.raw(direction === 'asc' ? '>' : '<');

  const rest = cursor
    ? rows.where(sql<boolean>`(${first}, ${second}) ${beyond} (${sql.join(cursor)})`)
    : rows;
  const found = await rest
    .orderBy(first, direction)
    .orderBy(second, direction)
    .limit(paging.limit + 1)
    .execute();
  return pageOf(found, paging.limit, (row) => [row[time], row.id]);
}

/** A page of a list that is already in memory. */
export function pageOfAll<Item>(all: Item[], paging: Paging): Page<Item> {
  const [start = 0] = readCursor(paging) ?? [];
  return pageOf(all.slice(start, start + paging.limit + 1), paging.limit, () => [start + paging.limit, '']);
}

export function mapPage<Row, Item>({ items, next }: Page<Row>, view: (row: Row) => Item): Page<Item> {
  return { items: items.map((row) => view(row)), next };
}
