import { charsetIn } from '../base/decode.ts';

export type Format = 'text' | 'html' | 'pdf' | 'docx';

const HEAD_BYTES = 2048;

/** By the content first, since names and servers are often wrong. */
export function formatOf(bytes: Uint8Array, name: string, contentType = ''): Format {
  const head = headOf(bytes);

  if (/^\s*%PDF-/.test(head)) return 'pdf';
  if (head.startsWith('PK\x03\x04')) return 'docx';
  if (/^\W{0,8}<(?:!doctype html|html)\b/i.test(head.trimStart())) return 'html';

  if (contentType) return /html/i.test(contentType) ? 'html' : 'text';
  if (/\.pdf$/i.test(name)) return 'pdf';
  if (/\.docx$/i.test(name)) return 'docx';
  return /\.x?html?$/i.test(name) ? 'html' : 'text';
}

/** Whether the file is of no use as it stands, and only `readDocument` can give its text. */
export function isPacked(bytes: Uint8Array, name: string): boolean {
  return !['text', 'html'].includes(formatOf(bytes, name));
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
