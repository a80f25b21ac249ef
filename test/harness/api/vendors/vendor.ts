import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Refusal } from '../../provider/server.ts';
import { apiAgent, rawServer } from '../agent.ts';

export type Json = ReturnType<typeof JSON.parse>;

/** Each answer thinks this first, and each request counts as 100 tokens in, 40 of them cached, and 30 out. */
export const THOUGHT = 'Let me see.';
export const SIGNATURE = 'c2lnbmVk';
export const IMAGE = { mediaType: 'image/png', data: 'iVBORw0KGgo=' };
export const IMAGE_URL = `data:image/png;base64,${IMAGE.data}`;

export interface Call {
  /** Nine letters and digits, which every vendor allows. */
  id: string;
  name: string;
  input: object;
}

/** A model API as its maker documents it. */
export interface Vendor {
  name: string;
  model: string;
  env(url: string): Record<string, string>;
  path: RegExp;
  /** The JSON of its other routes. */
  pages?: Record<string, unknown>;
  /** What it would turn the request down with. */
  refusalOf(body: Json): Refusal | undefined;
  error(status: number, message: string): Refusal;
  /** The whole stream of a reply that is these calls, or else this text. */
  stream(reply: Call[] | string): string;
  /** Parts of the request that follows a step with one call, whose result had `IMAGE`. */
  expected: { thinkingHigh: object; thought: object; image: object };
}

/** An array is a step of calls, and `raw` a stream as it stands. */
export type Reply = string | Omit<Call, 'id'>[] | Refusal | { raw: string };

/** It gives each request that it accepts the next reply, and then repeats the last. */
export async function vendorServer(vendor: Vendor, ...replies: Reply[]) {
  const accepted: Json[] = [];
  const refused: Json[] = [];
  const paths: string[] = [];

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const { url = '', method } = request;
    const body = method === 'POST' ? await json(request) : undefined;
    const send = ({ status, headers, body }: Refusal) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));

    paths.push(url);
    if (!vendor.path.test(url)) {
      const page = vendor.pages?.[url];
      return send(page ? { status: 200, body: page } : vendor.error(404, 'Not found'));
    }

    const refusal = vendor.refusalOf(body);
    (refusal ? refused : accepted).push(body);
    const reply = refusal ?? replies[accepted.length - 1] ?? replies.at(-1) ?? 'Done.';
    if (typeof reply === 'object' && 'status' in reply) return send(reply);

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (typeof reply === 'string') return response.end(vendor.stream(reply));
    if ('raw' in reply) return response.end(reply.raw);

    const idOf = (index: number) => `call${String(accepted.length * 100 + index).padStart(5, '0')}`;
    response.end(vendor.stream(reply.map((call, index) => ({ ...call, id: idOf(index) }))));
  }

  const { url } = await rawServer(answer, answer);
  const env = vendor.env(url);
  const agent = (options: Parameters<typeof apiAgent>[1] = {}) =>
    apiAgent(env, { ...options, model: { name: vendor.model, ...options.model } });
  return { url, env, accepted, refused, paths, agent };
}

/** With the name of each event on a line of its own. */
export const namedEvents = (...events: { type: string; [field: string]: unknown }[]) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');

/** Every object within the value, and the value itself. */
export function objectsOf(value: Json): Json[] {
  return typeof value === 'object' && value ? [value, ...Object.values(value).flatMap(objectsOf)] : [];
}

export const hasChoiceAtRoot = (schema: Json) => ['anyOf', 'oneOf', 'allOf'].some((key) => key in schema);
export const hasBareArray = (schema: Json) =>
  objectsOf(schema).some(({ type, items }) => type === 'array' && !items);
