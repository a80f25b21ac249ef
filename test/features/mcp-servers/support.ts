import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { Api } from '../../support/api.ts';
import type { Script } from '../../support/model.ts';
import { type Setup, testServer } from '../../support/server.ts';

export async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };
export const CALENDAR_TOOLS: object[] = [
  { name: 'list_events', inputSchema, annotations: { readOnlyHint: true } },
  { name: 'add_event', inputSchema },
  { name: 'delete_event', inputSchema, annotations: { destructiveHint: true } },
];

interface Seen {
  url: string;
  headers: IncomingHttpHeaders;
  method: string;
}

/** Streamable HTTP as of 2025-11-25, with sessions and pages. Written by hand, so that it can be as odd as real ones are. */
export async function mockMcp(tools = CALENDAR_TOOLS) {
  const origin = await listen(async (request, response) => {
    const { id, method = request.method, params } = JSON.parse((await text(request)) || '{}');
    const seen = { url: request.url ?? '', headers: request.headers, method };
    mcp.seen.push(seen);
    if (await mcp.intercept(seen, response)) return;

    const answer = (result: unknown, headers = {}) =>
      sendJson(response, 200, { jsonrpc: '2.0', id, result }, headers);
    if (method === 'initialize') {
      const session = randomUUID();
      mcp.sessions.add(session);
      const serverInfo = { name: 'calendar', version: '1' };
      const greeting = { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo };
      return answer(greeting, { 'mcp-session-id': session });
    }

    const session = String(request.headers['mcp-session-id']);
    if (method === 'GET') return void response.writeHead(405).end();
    if (!mcp.sessions.has(session)) {
      return sendJson(response, 404, {
        jsonrpc: '2.0',
        id: null,
        error: { code: -32001, message: 'Session not found' },
      });
    }
    if (method === 'DELETE') mcp.sessions.delete(session);
    if (id === undefined) return void response.writeHead(202).end();

    if (method === 'tools/list') {
      const to = Number(params?.cursor ?? 0) + 2;
      return answer({
        tools: mcp.tools.slice(to - 2, to),
        nextCursor: to < mcp.tools.length ? String(to) : undefined,
      });
    }
    mcp.calls.push(params.name);
    answer(mcp.result(params.name, seen));
  });

  const mcp = {
    origin,
    url: `${origin}/mcp`,
    tools,
    seen: [] as Seen[],
    calls: [] as string[],
    sessions: new Set<string>(),
    /** Answers a request itself, and says so. */
    intercept: (_seen: Seen, _response: ServerResponse): unknown => false,
    result: (name: string, _seen: Seen): object => ({
      content: [{ type: 'text', text: `${name} is done.` }],
    }),
  };
  return mcp;
}

/** A model that makes the calls in its message at once, each written `call NAME {…}`, and replies with their results. */
export const obeying: Script = ({ prompt, body }) => {
  const results = body.messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  const tools = [...prompt.matchAll(/^call (\S+) ?(.*)$/gm)].map(([, name = '', input]) => ({
    name,
    input: JSON.parse(input || '{}'),
  }));
  return results.length > 0 || tools.length === 0 ? results.join('\n') || 'OK' : { tools };
};

export async function agentWith(lines: string, { files, ...setup }: Setup = {}) {
  const book = { 'agents/helper.book': `Helper\nCLOSED\n${lines}\n` };
  const server = await testServer({ files: { ...book, ...files }, script: obeying, ...setup });
  const { api, model } = server;
  const chat = await api.newChat();

  return Object.assign(server, {
    chat,
    say: async (message: string): Promise<string> => (await api.ask(chat, message)).text,
    notices: () => api.texts(chat, 'notice'),
    /** The tools in the model's last request whose names begin so. */
    offered: (prefix: string): { name: string; parameters: object }[] =>
      JSON.parse(JSON.stringify(model.requests.at(-1)?.body.tools))
        .map((tool: { function: object }) => tool.function)
        .filter(({ name }: { name: string }) => name.startsWith(prefix)),
  });
}

export async function nextApproval(api: Api) {
  await expect.poll(async () => (await api.get('approvals')).items).toHaveLength(1);
  return (await api.get('approvals')).items[0];
}
