import { charsetIn } from '../base/decode.ts';

/** An `archive` is a container that holds none of the others, or will not show what it holds. */
export type Format = 'text' | 'csv' | 'html' | 'pdf' | 'docx' | 'xlsx' | 'pptx' | 'archive';

const HEAD_BYTES = 2048;
const MAIN_PARTS = { docx: 'word/document', xlsx: 'xl/workbook.xml', pptx: 'ppt/presentation.xml' };
const PACKED = ['pdf', 'docx', 'xlsx', 'pptx'] as const;

/** By the content first, since names and servers are often wrong. */
export function formatOf(bytes: Uint8Array, name: string, contentType = ''): Format {
  const head = headOf(bytes);
  const named = PACKED.find((format) => name.toLowerCase().endsWith(`.${format}`));

  if (/^\s*%PDF-/.test(head)) return 'pdf';
  if (head.startsWith('PK\x03\x04')) return officeFormatOf(bytes) ?? named ?? 'archive';
  if (head.startsWith('\xD0\xCF\x11\xE0')) return 'archive';
  if (/^\W{0,8}<(?:!doctype html|html)\b/i.test(head.trimStart())) return 'html';

  if (/html/i.test(contentType)) return 'html';
  if (/csv|tab-separated/i.test(contentType) || /\.[ct]sv$/i.test(name)) return 'csv';
  if (contentType) return 'text';
  return named ?? (/\.x?html?$/i.test(name) ? 'html' : 'text');
}

/** A document may hold another, but its own list of files comes last. */
function officeFormatOf({ buffer, byteOffset, length }: Uint8Array): Format | undefined {
  const archive = Buffer.from(buffer, byteOffset, length);
  const places = Object.values(MAIN_PARTS).map((part) => archive.lastIndexOf(part));

  return (Object.keys(MAIN_PARTS) as Format[])[places.indexOf(Math.max(0, ...places))];
}

/** Whether the file is of no use as it stands, and only `readDocument` can give its text. */
export function isPacked(bytes: Uint8Array, name: string): boolean {
  return !['text', 'csv', 'html'].includes(formatOf(bytes, name));
}

/** The encoding that a response's header or a page's own `meta` element declares. Other text may only quote one. */
export function charsetOf(bytes: Uint8Array, format: Format, contentType = ''): string | undefined {
  const meta = format === 'html' ? /<meta [^>]*charset=[^>]*/i.exec(headOf(bytes))?.[0] : undefined;
  const inPage = charsetIn(meta ?? '');
  // As the HTML standard says: an element that could be read as ASCII is not in UTF-16, whatever it claims.
  return charsetIn(contentType) ?? (/^utf-?16/i.test(inPage ?? '') ? undefined : inPage);
}

function headOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString('latin1');
}
