import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { sleep, systemClock } from '../../base/clock.ts';
import { newId } from '../../base/id.ts';
import type { Cue, Line } from './scenes.ts';
import { nextLine } from './script.ts';

const WORD_MS = 25;

const ChatRequest = z.object({
  messages: z.array(z.object({ role: z.string(), content: z.string().nullable() })),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
});

/** A Chat Completions server on loopback, which reads from the script. */
export async function startScriptedModel(): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => {
    answer(request, response).catch(() => response.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}/v1`, close: () => server.close().closeAllConnections() };
}

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const line = nextLine(cueOf(ChatRequest.parse(await json(request))));
  const send = (delta: object, reason: string | null = null): void =>
    void response.write(
      `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: reason }] })}\n\n`,
    );

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const content of line.text.split(/(?<=\s)(?=\S)/)) {
    if (response.destroyed) return;
    send({ content });
    await sleep(systemClock, WORD_MS);
  }

  if (line.call) send(deltaOf(line.call), 'tool_calls');
  else send({}, 'stop');
  response.end('data: [DONE]\n\n');
}

function cueOf({ messages, tools }: z.infer<typeof ChatRequest>): Cue {
  const [asked, ...since] = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
  const [, context = '', text = ''] =
    /^(?:<context>\n(.*?)\n<\/context>)?(.*)$/s.exec(asked?.content ?? '') ?? [];

  return {
    text,
    context,
    tools: tools.map((tool) => tool.function.name),
    results: since.filter(({ role }) => role === 'tool').map(({ content }) => content ?? ''),
  };
}

function deltaOf({ name, input }: NonNullable<Line['call']>): object {
  const call = { name, arguments: JSON.stringify(input) };
  return { tool_calls: [{ index: 0, id: newId(), type: 'function', function: call }] };
}
