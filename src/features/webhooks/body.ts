import type { IncomingHttpHeaders } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import { charsetIn, decodeText, type Wording } from '../../base/decode.ts';
import { codeOf, Fault } from '../../base/errors.ts';
import { clip, count } from '../../base/text.ts';
import { MAX_MESSAGE_BYTES } from '../../core/chats/messages.ts';

export interface Post {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

type Field = [name: string, value: string];

const OF_A_BODY: Wording = {
  subject: 'The body',
  remedy: 'Send it as UTF-8 text, or name its charset in Content-Type.',
};
const UNPACKERS = new Map([
  ['gzip', promisify(unzip)],
  ['x-gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
]);
const ESCAPE = /%([\da-f]{2})/gi;

/** Empty if there is none. */
export function headerOf({ headers }: Post, name: string): string {
  return String(headers[name.toLowerCase()] ?? '');
}

/** What the sender wrote, without the encodings that it travelled in. A form becomes JSON. */
export async function textOfPost({ headers, body }: Post): Promise<string> {
  const bytes = await unpacked(body, headers['content-encoding']);
  const type = headers['content-type'] ?? '';
  if (bytes.length === 0) return '';

  if (/^multipart\/form-data/i.test(type)) return textOfForm(await partsOf(bytes, type));
  if (/x-www-form-urlencoded/i.test(type) && isForm(bytes))
    return textOfForm(fieldsOf(bytes, charsetIn(type)));
  return withoutJsonEscapes(textOf(bytes, charsetIn(type)));
}

async function unpacked(body: Buffer, header = ''): Promise<Buffer> {
  const coding = header.trim().toLowerCase();
  if (coding === '' || coding === 'identity' || body.length === 0) return body;

  const unpack = UNPACKERS.get(coding);
  if (!unpack)
    throw notText(`The Content-Encoding "${clip(coding, 40)}" is unknown. Use gzip, deflate, br or none.`);

  return unpack(body, { maxOutputLength: MAX_MESSAGE_BYTES }).catch((error) => {
    if (codeOf(error) !== 'ERR_BUFFER_TOO_LARGE') {
      throw notText(`The body is not valid ${coding}. Correct it or its Content-Encoding.`);
    }
    const message = `Unpacked, the body is larger than the limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MiB. Send less at once.`;
    throw new Fault('too-large', 'request_too_large', message);
  });
}

/** curl calls any body a form, and in JSON or a sentence "+" and "%" mean themselves. */
function isForm(bytes: Buffer): boolean {
  const text = bytes.toString('latin1').trimEnd();
  const hasEscape = text.search(ESCAPE) >= 0;

  if (/^[\w.~*%+&[\]-]+=/.test(text)) return hasEscape || !/[\t\n\r ]/.test(text);
  return hasEscape && /^[\w.~*%+-]+$/.test(text);
}

/** Not `URLSearchParams`, which takes every form for UTF-8 and garbles one that is not. */
function fieldsOf(bytes: Buffer, declared: string | undefined): Field[] {
  const form = bytes.toString('latin1').replace(/\r?\n$/, '');
  const charset = declared ?? /(?:^|&)_charset_=([\w-]{1,40})/.exec(form)?.[1];
  const read = (piece: string): string => {
    const raw = piece
      .replaceAll('+', ' ')
      .replace(ESCAPE, (_, hex) => String.fromCharCode(Number(`0x${hex}`)));
    return textOf(Buffer.from(raw, 'latin1'), charset);
  };

  return form
    .split('&')
    .filter(Boolean)
    .map((pair) => {
      const [name = '', ...value] = pair.split('=');
      return value.length > 0 ? [read(name), read(value.join('='))] : ['', read(name)];
    });
}

async function partsOf(bytes: Buffer, type: string): Promise<Field[]> {
  const form = await new Response(new Uint8Array(bytes), { headers: { 'content-type': type } })
    .formData()
    .catch(() => {
      throw notText('The body is no valid multipart form. Check the boundary in its Content-Type.');
    });

  const fields: Field[] = [];
  for (const [name, value] of form) {
    // The parser reads each field as UTF-8, and leaves this mark where it is not.
    if (typeof value === 'string' && value.includes('\uFFFD') && !bytes.includes('\uFFFD')) {
      throw notText(`The form's field "${clip(name, 40)}" is not UTF-8. Send it as UTF-8.`);
    }
    fields.push([name, typeof value === 'string' ? value : await textOfFile(value)]);
  }
  return fields;
}

/** A picture beside an alert is no reason to refuse the alert. */
async function textOfFile(file: Blob & { name: string }): Promise<string> {
  const subject = `The file "${file.name}" (${count(file.size, 'byte')})`;
  try {
    const bytes = new Uint8Array(await file.arrayBuffer());
    return decodeText(bytes, charsetIn(file.type), { subject, remedy: 'It was left out.' });
  } catch (error) {
    if (error instanceof Fault) return `[${error.message}]`;
    throw error;
  }
}

function textOfForm(fields: Field[]): string {
  // GitHub and Slack wrap their JSON in one field, and curl's --data-urlencode sends a value with no name.
  const [name, only = ''] = fields[0] ?? [];
  if (fields.length === 1 && (name === 'payload' || name === '')) return withoutJsonEscapes(only);

  const values = new Map<string, string[]>();
  for (const [name, value] of fields) {
    const earlier = values.get(name);
    if (earlier) earlier.push(value);
    else values.set(name, [value]);
  }
  const entries = Array.from(values, ([name, all]) => [name, all.length > 1 ? all : all[0]]);
  return JSON.stringify(Object.fromEntries(entries));
}

/** Python and PHP escape every letter outside ASCII. The rest stays as it was sent, long numbers included. */
function withoutJsonEscapes(text: string): string {
  if (!text.includes('\\u')) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  return text.replace(/\\\\|(?:\\u[\da-f]{4})+/gi, (run) =>
    JSON.stringify(JSON.parse(`"${run}"`)).slice(1, -1),
  );
}

function textOf(bytes: Uint8Array, charset: string | undefined): string {
  try {
    return decodeText(bytes, charset, OF_A_BODY);
  } catch (error) {
    throw error instanceof Fault ? notText(error.message) : error;
  }
}

function notText(message: string): Fault {
  return new Fault('invalid', 'not_text', message);
}
