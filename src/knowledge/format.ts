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

/** The encoding that a response's header or a page's own `meta` element declares. */
export function charsetOf(bytes: Uint8Array, contentType = ''): string | undefined {
  const declaration = /charset=/i.test(contentType)
    ? contentType
    : /<meta [^>]*charset=[^>]*/i.exec(headOf(bytes))?.[0];
  return /charset=["']?([\w-]+)/i.exec(declaration ?? '')?.[1];
}

function headOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString('latin1');
}
