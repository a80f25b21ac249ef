export interface Cited {
  name: string;
  page?: number;
  /** The words that it is cited for, by which the passage is found. */
  near?: string;
}

const PLACE = String.raw`,? \(?(?:pages?|pp?\.|slide|sheet) ?(\d{1,6})\b`;
const EXTENSION = String.raw`\.[a-z]\w{1,3}\b`;
/** A name may hold what looks like a place, as `Balance sheet 2024.xlsx` does, but only before its extension. */
const AFTER_EXTENSION = new RegExp(`^(.+?${EXTENSION})${PLACE}(?!${EXTENSION})`, 'i');
const AFTER_NAME = new RegExp(`^(.+?)${PLACE}(?!.*${EXTENSION})`, 'i');

/** Reads one source of a citation, such as `leave.pdf, page 3`. */
export function citedIn(text: string): Cited {
  const [, name = text, page] = AFTER_EXTENSION.exec(text) ?? AFTER_NAME.exec(text) ?? [];
  return { name, page: page ? Number(page) : undefined };
}
