import { Fault } from '../base/errors.ts';

const SAMPLE_BYTES = 4096;
/** Normalising sorts a run of marks in quadratic time, so a joiner cuts any that no language would write. */
const PILE_OF_MARKS = /\p{M}{31}/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: text saved from a terminal has them
const COLOUR_CODE = /\u001B\[[\d;]*m/g;

/**
 * The text of a file however it was saved, with LF line ends. A legacy code page is read only if `charset`
 * declares it: the same bytes are different letters in each, so a guess could garble them.
 * A fault's message is about "the file", and the caller says which.
 */
export function decodeText(bytes: Uint8Array, charset?: string): string {
  const wide = wideEncoding(bytes);
  const text = wide
    ? decode(bytes, wide)
    : (decode(bytes, 'utf-8') ?? (charset ? decode(bytes, charset) : null));

  if (text !== null && !text.includes('\0')) return text.replace(/\r\n?/g, '\n');
  if (text === null && !wide && !looksBinary(bytes)) throw legacyCodePage(bytes);
  throw new Fault('invalid', 'not_text', 'The file is binary, not text. Save it as plain text in UTF-8.');
}

/** Text without the differences that an editor makes and a reader cannot see. */
export function tidy(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(COLOUR_CODE, '')
    .replace(/[\uFEFF\u200B]/g, '')
    .replace(/[\u00A0\u2007\u202F]/g, ' ')
    .replace(PILE_OF_MARKS, '$&\u034F')
    .normalize('NFC')
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n');
}

function decode(bytes: Uint8Array, encoding: string): string | null {
  try {
    // As a stream, since some releases of Node otherwise read Windows-1252 as Latin-1.
    const decoder = new TextDecoder(encoding, { fatal: true });
    return encoding === 'utf-8'
      ? decoder.decode(bytes)
      : decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return null;
  }
}

function wideEncoding(bytes: Uint8Array): 'utf-16le' | 'utf-16be' | null {
  const [first, second, third, fourth] = bytes;
  const isLittle = first === 0xff && second === 0xfe;
  if ((isLittle && third === 0 && fourth === 0) || (first === 0 && second === 0 && third === 0xfe)) {
    throw new Fault('invalid', 'unsupported_encoding', 'The file is saved as UTF-32. Save it as UTF-8.');
  }
  if (isLittle) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';

  // With no byte order mark, UTF-16 shows in the zero half of each ASCII character.
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  if (!sample.includes(0)) return null;

  const isMostlyAscii = (zeroAt: number): boolean =>
    sample.filter((byte, at) => at % 2 === zeroAt && byte === 0 && !isControl(sample[at ^ 1] ?? 0)).length >
    sample.length / 4;
  if (isMostlyAscii(1)) return 'utf-16le';
  return isMostlyAscii(0) ? 'utf-16be' : null;
}

function isControl(byte: number): boolean {
  return byte < 9 || (byte > 13 && byte < 26);
}

function looksBinary(bytes: Uint8Array): boolean {
  return bytes.subarray(0, SAMPLE_BYTES).some(isControl);
}

function legacyCodePage(bytes: Uint8Array): Fault {
  const lossy = new TextDecoder().decode(bytes);
  const line = lossy.slice(0, lossy.indexOf('\uFFFD')).split(/\r\n?|\n/).length;

  return new Fault(
    'invalid',
    'unsupported_encoding',
    `The file's encoding is not UTF-8 (see line ${line}) but a legacy code page, such as Windows-1252 ` +
      '("ANSI", Latin-1) or Windows-1250. Save it as UTF-8.',
  );
}
