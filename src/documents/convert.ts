import { decodeText } from '../base/decode.ts';
import { messageOf } from '../base/errors.ts';
import { storable } from '../base/text.ts';
import { tidy } from '../book/tidy.ts';
import type { Format } from './format.ts';
import { withMarks } from './marks.ts';

export interface Conversion {
  format: Format;
  bytes: Uint8Array;
  charset: string | undefined;
  url: string | undefined;
}

const UNPACKERS = {
  pdf: async (bytes) => (await import('./pdf/pdf.ts')).fromPdf(bytes),
  docx: async (bytes) => [(await import('./office/docx.ts')).fromDocx(bytes)],
  xlsx: async (bytes) => (await import('./office/xlsx.ts')).fromXlsx(bytes),
  pptx: async (bytes) => (await import('./office/pptx.ts')).fromPptx(bytes),
} satisfies Record<string, (bytes: Uint8Array) => Promise<string[]>>;

/** A document as Markdown, a page at a time where it has pages. It may be slow, and load large libraries. */
export async function convert(conversion: Conversion): Promise<string[]> {
  return (await pagesOf(conversion)).map((page) => tidy(storable(page)).trim());
}

async function pagesOf({ format, bytes, charset, url }: Conversion): Promise<string[]> {
  if (format === 'text') return [decodeText(bytes, charset)];
  if (format === 'csv') return [(await import('./csv.ts')).fromCsv(decodeText(bytes, charset))];
  if (format === 'html') return [(await import('./html.ts')).fromHtml(decodeText(bytes, charset), url)];
  if (format === 'archive') {
    throw new Error(
      'It is an archive, an Office file of another kind, or protected by a password. Save it as DOCX, XLSX, PPTX or PDF, with no password.',
    );
  }

  try {
    return (await UNPACKERS[format](bytes)).map(withMarks);
  } catch (cause) {
    const isLocked = cause instanceof Error && cause.name === 'PasswordException';
    const message = isLocked
      ? 'The PDF is protected by a password. Save a copy without one.'
      : `It is no readable ${format.toUpperCase()} file (${messageOf(cause).split(/ [:?] |\.$/)[0]}). Save it again.`;
    throw new Error(message, { cause });
  }
}
