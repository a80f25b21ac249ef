import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import type { Dialect, Speech, ToolCall } from './dialect.ts';
import { DIALECTS } from './dialects.ts';

export interface Asked {
  /** The whole request as JSON text, so that one assertion fits every vendor's shape. */
  body: string;
  headers: IncomingHttpHeaders;
  tools: string[];
  /** Resolves when the caller hangs up or the answer ends. */
  closed: Promise<unknown>;
}

export interface Refusal {
  status: number;
  body: unknown;
  headers?: Record<string, string>;
}

type Answer = string | Speech | ToolCall | Refusal;
export type Step = Answer | ((asked: Asked) => Answer | Promise<Answer>);

export const stall = () => new Promise<never>(() => {});

/**
 * A model on loopback that speaks the APIs of Anthropic, OpenAI and Google. Harnesses also call it for titles
 * and the like: such side calls get "OK", and are kept apart.
 */
export async function startProvider(isSideCall: (asked: Asked) => boolean = () => false) {
  let steps: Step[] = ['OK'];
  const requests: Asked[] = [];
  const sideCalls: Asked[] = [];
  /** JSON for other paths, such as an account's limits. */
  const pages: Record<string, unknown> = {};

  /** Sent with every answer. */
  const answerHeaders: Record<string, string> = {};

  const server = createServer(async (incoming, response) => {
    const { url = '', headers } = incoming;
    const body = await readText(incoming).catch(() => '');
    const dialect = DIALECTS.find(({ path }) => path.test(url));
    if (!dialect || !body) {
      return sendJson(response, { status: url in pages ? 200 : 404, body: pages[url] ?? {} });
    }

    const closed = new Promise((resolve) => response.once('close', resolve));
    const asked = { body, headers, tools: dialect.toolsOf(JSON.parse(body)), closed };
    if (isSideCall(asked)) {
      sideCalls.push(asked);
      return send(response, dialect, 'OK');
    }

    requests.push(asked);
    response.setHeaders(new Headers(answerHeaders));
    const step = (steps.length > 1 ? steps.shift() : steps[0]) ?? 'OK';
    send(response, dialect, typeof step === 'function' ? await step(asked) : step);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    sideCalls,
    pages,
    headers: answerHeaders,
    /** The body of the latest request. */
    get heard() {
      return requests.at(-1)?.body ?? '';
    },
    /** Each request takes the next step, and the last step repeats. */
    will(...next: Step[]) {
      steps = next;
    },
    close: () => void server.close().closeAllConnections(),
  };
}

function send(response: ServerResponse, dialect: Dialect, answer: Answer) {
  if (typeof answer !== 'string' && 'status' in answer) return sendJson(response, answer);

  const id = randomUUID().replaceAll('-', '');
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of dialect.stream(typeof answer === 'string' ? { text: answer } : answer, id)) {
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
  }
  response.end(dialect.trailer);
}

function sendJson(response: ServerResponse, { status, headers, body }: Refusal) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify(body));
}
