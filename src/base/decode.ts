import { Fault } from './errors.ts';

/** How a fault speaks of the bytes, and what it tells the reader to do. */
export interface Wording {
  subject: string;
  remedy: string;
}

const OF_A_FILE: Wording = { subject: 'The file', remedy: 'Save it as UTF-8 text.' };
const MARKS = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' } as const;

/** The encoding that a byte order mark declares. */
export function markedEncoding(bytes: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' | undefined {
  const head = Buffer.from(bytes.subarray(0, 3)).toString('hex');
  return Object.entries(MARKS).find(([mark]) => head.startsWith(mark))?.[1];
}

/** The `charset` parameter of a media type. */
export function charsetIn(mediaType: string): string | undefined {
  return /charset\s*=\s*["']?([\w.:-]{1,40})/i.exec(mediaType)?.[1];
}

/**
 * Reads bytes as their byte order mark declares, or else `charset`, or else as UTF-8. Nothing is guessed: the same
 * bytes are different letters in each code page.
 */
export function decode(bytes: Uint8Array, charset = 'utf-8', wording = OF_A_FILE): string {
  const encoding = markedEncoding(bytes) ?? charset;
  let text: string;

  try {
    // As a stream, since some releases of Node otherwise read Windows-1252 as Latin-1.
    const decoder = new TextDecoder(encoding, { fatal: true });
    text = decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch (error) {
    throw error instanceof RangeError ? unknown(encoding, wording) : invalid(bytes, encoding, wording);
  }

  if (text.includes('\0')) throw notText(wording);
  return text;
}

/** As `decode`, with LF line ends. */
export function decodeText(bytes: Uint8Array, charset?: string, wording?: Wording): string {
  return decode(bytes, charset, wording).replace(/\r\n?/g, '\n');
}

function unknown(encoding: string, { subject, remedy }: Wording): Fault {
  const message = `${subject} cannot be read as "${encoding}", which is no known encoding. ${remedy}`;
  return new Fault('invalid', 'unsupported_encoding', message);
}

function invalid(bytes: Uint8Array, encoding: string, wording: Wording): Fault {
  const lossy = new TextDecoder(encoding).decode(bytes);
  if (lossy.includes('\0')) return notText(wording);

  const line = lossy.slice(0, lossy.indexOf('\uFFFD')).split(/\r\n?|\n/).length;
  const message =
    `${wording.subject} is not ${encoding.toUpperCase()} (see line ${line}). It may be in a legacy code page, ` +
    `such as Windows-1252 ("ANSI", Latin-1) or Windows-1250. ${wording.remedy}`;
  return new Fault('invalid', 'unsupported_encoding', message);
}

function notText({ subject, remedy }: Wording): Fault {
  const message = `${subject} is binary, not text, or else it is UTF-32, or UTF-16 with no byte order mark. ${remedy}`;
  return new Fault('invalid', 'not_text', message);
}
