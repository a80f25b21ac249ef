import * as z from 'zod';
import type { Reader } from '../../db/tables.ts';
import type { Document } from './documents.ts';
import { search } from './search.ts';

const PASSAGES_SHOWN = 8;
const HITS_CONSIDERED = 30;

export const Place = z.object({
  page: z.coerce.number().int().optional(),
  near: z.string().max(2000).optional().describe('Words by which to find the passage that is meant'),
  from: z.coerce.number().int().optional().describe('The `earlier` or `later` of another excerpt'),
});
type Place = z.infer<typeof Place>;

export const Excerpt = z.object({
  page: z.int().nullable(),
  pages: z.int().nullable(),
  passages: z.array(z.object({ text: z.string(), isSought: z.boolean() })),
  earlier: z.int().nullable(),
  later: z.int().nullable(),
});
type Excerpt = z.infer<typeof Excerpt>;

/** A few passages of one page. A page that the document does not have counts as not given. */
export async function excerptOf(db: Reader, document: Document, place: Place): Promise<Excerpt> {
  const passages = db.sql.selectFrom('knowledgePassages').where('documentId', '=', document.id);
  const outline = await passages.select(['position', 'page']).orderBy('position').execute();
  const pageAt = (position: number): number | null => outline[position]?.page ?? null;
  const topOf = (position: number): number =>
    Math.max(
      0,
      outline.findIndex(({ page }) => page === pageAt(position)),
    );

  const top = outline.find(({ page }) => page === place.page);
  const hits = place.near ? await search(db, [document.sourceId], place.near, HITS_CONSIDERED) : [];
  const hit = hits.find(({ source, page }) => source === document.name && (!top || page === top.page));
  const sought =
    hit &&
    (await passages
      .select('position')
      .where('text', '=', hit.text)
      .where('position', '>=', top?.position ?? 0)
      .orderBy('position')
      .executeTakeFirst());

  const wanted =
    place.from ?? (sought ? Math.max(sought.position - 1, topOf(sought.position)) : (top?.position ?? 0));
  const start = outline[wanted] ? wanted : 0;
  const found = await passages
    .select(['position', 'page', 'text'])
    .where('position', '>=', start)
    .orderBy('position')
    .limit(PASSAGES_SHOWN)
    .execute();

  const shown = found.filter(({ page }) => page === pageAt(start));
  return {
    page: pageAt(start),
    pages: pageAt(outline.length - 1),
    passages: shown.map(({ position, text }) => ({ text, isSought: position === sought?.position })),
    earlier: start > 0 ? Math.max(start - PASSAGES_SHOWN, topOf(start - 1)) : null,
    later: outline[start + shown.length]?.position ?? null,
  };
}
