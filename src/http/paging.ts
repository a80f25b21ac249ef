import { z } from 'zod';
import { Fault } from '../base/errors.ts';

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

/** A page of a list that is already in memory. */
export function pageOfAll<Item>(all: Item[], paging: Paging): Page<Item> {
  const [start = 0] = readCursor(paging) ?? [];
  return pageOf(all.slice(start, start + paging.limit + 1), paging.limit, () => [start + paging.limit, '']);
}

export function mapPage<Row, Item>({ items, next }: Page<Row>, view: (row: Row) => Item): Page<Item> {
  return { items: items.map((row) => view(row)), next };
}
