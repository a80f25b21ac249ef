import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';

export interface ModelRequest {
  body: {
    model: string;
    messages: { role: string; content: string | null }[];
    tools?: { function: { name: string; description: string } }[];
  };
  /** The system messages, joined. */
  system: string;
  /** The last user message. */
  prompt: string;
  /** The results of the tools called since that message. */
  toolResults: string[];
  /** Streams some text ahead of the answer. */
  say(text: string): void;
  /** Resolves when the caller hangs up or the answer ends. */
  closed: Promise<unknown>;
}

export type ModelAnswer =
  | string
  | { tools: { name: string; input: unknown }[] }
  /** A stream that ends for this reason, or with none. */
  | { text: string; finishReason: string | null }
  | { status: number; body: unknown; headers?: Record<string, string> };

export type Script = (request: ModelRequest) => ModelAnswer | Promise<ModelAnswer>;

export const callTool = (name: string, input: unknown) => ({ tools: [{ name, input }] });

/** A Chat Completions server on loopback. A script that never resolves is a model that stalls. */
export async function mockModel(script: Script = () => 'OK') {
  const requests: ModelRequest[] = [];

  const server = createServer(async (incoming, response) => {
    if (incoming.method === 'GET') return void response.end(JSON.stringify({ data: [{ id: 'mock' }] }));

    const request = describeRequest(JSON.parse(await readText(incoming)), response);
    requests.push(request);
    answer(response, await model.script(request), requests.length);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const model = {
    url,
    script,
    requests,
    env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: 'dummy' },
    /** Waits for the request with that index. */
    async request(index: number) {
      await expect.poll(() => requests.length).toBeGreaterThan(index);
      return requests[index] as ModelRequest;
    },
  };
  return model;
}

function describeRequest(body: ModelRequest['body'], response: ServerResponse): ModelRequest {
  const textsOf = (role: string, messages = body.messages) =>
    messages.filter((message) => message.role === role).map(({ content }) => content ?? '');
  const sincePrompt = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'user'));

  return {
    body,
    system: textsOf('system').join('\n'),
    prompt: textsOf('user').at(-1) ?? '',
    toolResults: textsOf('tool', sincePrompt),
    say: (content) => send(response, { choices: [{ index: 0, delta: { content } }] }),
    closed: once(response, 'close'),
  };
}

function answer(response: ServerResponse, reply: ModelAnswer, serial: number) {
  if (typeof reply !== 'string' && 'status' in reply) {
    response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
    return void response.end(JSON.stringify(reply.body));
  }

  if (typeof reply !== 'string' && 'text' in reply) {
    send(response, {
      choices: [{ index: 0, delta: { content: reply.text }, finish_reason: reply.finishReason }],
    });
    return void response.end('data: [DONE]\n\n');
  }

  const deltas =
    typeof reply === 'string'
      ? reply.split(/(?<= )/).map((content) => ({ content }))
      : reply.tools.map(({ name, input }, index) => ({
          tool_calls: [
            {
              index,
              id: `call_${serial}_${index}`,
              type: 'function',
              function: { name, arguments: JSON.stringify(input) },
            },
          ],
        }));
  for (const delta of deltas) {
    send(response, { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] });
  }

  const reason = typeof reply === 'string' ? 'stop' : 'tool_calls';
  send(response, { choices: [{ index: 0, delta: {}, finish_reason: reason }] });
  send(response, { choices: [], usage: { prompt_tokens: 10, completion_tokens: 5 } });
  response.end('data: [DONE]\n\n');
}

function send(response: ServerResponse, chunk: unknown) {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(`data: ${JSON.stringify(chunk)}\n\n`);
}
