import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { messageOf } from '../base/errors.ts';
import { newId } from '../base/id.ts';

/** A Chat Completions request, as far as a script reads it. */
export interface ChatRequest {
  model: string;
  messages: { role: string; content: string | null }[];
  tools?: { function: { name: string; description: string } }[];
}

/** What a script answers one request with. */
export class Performance {
  constructor(readonly response: ServerResponse) {}

  say(content: string): void {
    this.#sendDelta({ role: 'assistant', content });
  }

  call(calls: { name: string; input: unknown }[]): void {
    for (const [index, { name, input }] of calls.entries()) {
      const call = {
        index,
        id: `call_${newId()}`,
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
      };
      this.#sendDelta({ role: 'assistant', tool_calls: [call] });
    }
  }

  end(reason: string | null, usage?: object): void {
    this.#sendDelta({}, reason);
    if (usage) this.#send({ choices: [], usage });
    this.response.end('data: [DONE]\n\n');
  }

  #sendDelta(delta: object, reason: string | null = null): void {
    this.#send({ choices: [{ index: 0, delta, finish_reason: reason }] });
  }

  #send(chunk: object): void {
    if (!this.response.headersSent) this.response.writeHead(200, { 'content-type': 'text/event-stream' });
    this.response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  }
}

/** A Chat Completions server on loopback that follows a script, for the demo and the tests. */
export async function startScriptedModel(
  script: (request: ChatRequest, performance: Performance) => Promise<void> | void,
): Promise<{ url: string; close(): void }> {
  const server = createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
    try {
      if (request.method === 'GET') response.end(JSON.stringify({ data: [{ id: 'mock' }] }));
      else await script((await json(request)) as ChatRequest, new Performance(response));
    } catch (error) {
      // To the caller, a script that throws is a server that failed.
      if (!response.headersSent) response.writeHead(500);
      response.end(messageOf(error));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}/v1`, close: () => server.close().closeAllConnections() };
}
