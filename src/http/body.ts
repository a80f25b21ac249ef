import type { IncomingMessage } from 'node:http';
import * as z from 'zod';
import { Fault, messageOf } from '../base/errors.ts';

/** Room for a message or book of 1 MiB with every character escaped. */
const MAX_JSON_BYTES = 8 * 2 ** 20;

export function readBody(incoming: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => {
      const message = `The request is larger than the limit of ${maxBytes / 2 ** 20} MiB. Send less at once.`;
      reject(new Fault('too-large', 'request_too_large', message));
    };
    if (Number(incoming.headers['content-length']) > maxBytes) return refuse();

    const chunks: Buffer[] = [];
    let bytes = 0;
    incoming
      .on('data', (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > maxBytes) refuse();
        else chunks.push(chunk);
      })
      .on('end', () => resolve(Buffer.concat(chunks)))
      .on('error', () =>
        reject(new Fault('invalid', 'incomplete_request', 'The request broke off. Send it again.')),
      );
  });
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** An absent body is an empty object. */
export async function readJson(incoming: IncomingMessage, maxBytes = MAX_JSON_BYTES): Promise<unknown> {
  const bytes = await readBody(incoming, maxBytes);
  try {
    return bytes.length === 0 ? {} : JSON.parse(utf8.decode(bytes));
  } catch (error) {
    throw new Fault(
      'invalid',
      'malformed_json',
      `The body is not valid JSON in UTF-8 (${messageOf(error)}). Correct it and send it again.`,
    );
  }
}

export function validate<Value>(schema: z.ZodType<Value>, value: unknown, what: string): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;

  const problems = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  throw new Fault(
    'invalid',
    'invalid_request',
    `The ${what} is not valid. ${problems.join('; ')}. See /openapi.json.`,
  );
}
