import { decodeText } from '../base/decode.ts';
import { messageOf } from '../base/errors.ts';
import { storable } from '../base/text.ts';
import { tidy } from '../book/tidy.ts';
import type { Format } from './format.ts';

export interface Conversion {
  format: Format;
  bytes: Uint8Array;
  charset: string | undefined;
}

/** A document's text, a page at a time where it has pages. It may be slow, and load large libraries. */
export async function convert(conversion: Conversion): Promise<string[]> {
  return (await pagesOf(conversion)).map((page) => tidy(storable(page)).trim());
}

async function pagesOf({ format, bytes, charset }: Conversion): Promise<string[]> {
  if (format === 'text') return [decodeText(bytes, charset)];
  if (format === 'html') return [await fromHtml(decodeText(bytes, charset))];

  try {
    return format === 'pdf' ? await fromPdf(bytes) : [await fromDocx(bytes)];
  } catch (cause) {
    const isLocked = cause instanceof Error && cause.name === 'PasswordException';
    const message = isLocked
      ? 'The PDF is protected by a password. Save a copy without one.'
      : `It is no readable ${format.toUpperCase()} file (${messageOf(cause).split(/ [:?] |\.$/)[0]}). Save it again.`;
    throw new Error(message, { cause });
  }
}

async function fromPdf(bytes: Uint8Array): Promise<string[]> {
  const { extractText } = await import('unpdf');
  return (await extractText(bytes, { mergePages: false })).text;
}

/** Through HTML, which keeps the rows of tables, the footnotes and the links. */
async function fromDocx(bytes: Uint8Array): Promise<string> {
  const { default: mammoth } = await import('mammoth');
  const convertImage = mammoth.images.imgElement(async () => ({ src: '' }));

  return fromHtml((await mammoth.convertToHtml({ buffer: Buffer.from(bytes) }, { convertImage })).value);
}

async function fromHtml(html: string): Promise<string> {
  const { convert: toText } = await import('html-to-text');

  return toText(html, {
    wordwrap: false,
    limits: { maxInputLength: html.length },
    selectors: [
      ...['img', 'svg', 'nav'].map((selector) => ({ selector, format: 'skip' })),
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
      { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
      {
        selector: 'table',
        format: 'dataTable',
        options: { uppercaseHeaderCells: false, maxColumnWidth: 200 },
      },
    ],
  });
}
