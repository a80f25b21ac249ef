import { getRequestListener } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import { ManualClock } from '../../support/clock.ts';
import { agentWith, CALENDAR_TOOLS, listen, mockMcp, sendJson } from './support.ts';

const TOKEN = 'cal-4f9a7c21e8b3';
const text = (value: string) => ({ type: 'text', text: value });

test('headers and variables reach the server, and never the model or the chat', async () => {
  const mcp = await mockMcp();
  mcp.result = (_, { headers }) => ({ content: [text(`You sent ${headers.authorization}`)] });
  const line = `USE MCP $CAL_ORIGIN/mcp?team=$TEAM name=cal header="Authorization: Bearer $CAL" -H "X-Team: $TEAM"`;
  const agent = await agentWith(line, { env: { CAL_ORIGIN: mcp.origin, CAL: TOKEN, TEAM: 'a&b c' } });

  expect(await agent.say('call cal_list_events')).toBe('You sent Bearer [secret]');
  expect(mcp.seen.at(-1)).toMatchObject({
    url: '/mcp?team=a%26b%20c',
    headers: { authorization: `Bearer ${TOKEN}`, 'x-team': 'a&b c' },
  });
  const shown = [
    agent.model.requests,
    await agent.api.messages(agent.chat),
    await agent.api.get('mcp-servers'),
  ];
  expect(JSON.stringify(shown)).not.toContain(TOKEN);
});

test('a command harness calls the tools at our endpoint, and holds no credential', async () => {
  const mcp = await mockMcp();
  const program = `
    const headers = { authorization: 'Bearer ' + process.env.RETINUE_TURN_TOKEN, 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'cal_list_events' } });
    const answer = await (await fetch(process.env.RETINUE_MCP_URL, { method: 'POST', headers, body })).text();
    console.log(answer, 'knows:', JSON.stringify(process.env).includes('${TOKEN}'));`;
  const agent = await agentWith(
    `HARNESS command node run.mjs\nUSE MCP ${mcp.url} name=cal -H "X-Key: $CAL"`,
    {
      files: { 'agents/run.mjs': program },
      env: { CAL: TOKEN },
    },
  );

  expect(await agent.say('Go')).toMatch(/list_events is done.*knows: false/s);
});

test("a server is reached through the user's proxy", async () => {
  const proxy = await mockMcp();
  const agent = await agentWith('USE MCP http://calendar.invalid/mcp', { env: { HTTP_PROXY: proxy.origin } });

  expect(await agent.say('call calendar_list_events')).toBe('list_events is done.');
  expect(proxy.seen[0]?.url).toBe('http://calendar.invalid/mcp');
});

test('servers that fail are named with cause and remedy, and the turn goes on with the rest', async () => {
  const [good, strict] = [await mockMcp(), await mockMcp()];
  strict.intercept = (_, response) => response.writeHead(401).end('Bad token');
  const wrong = await listen((_, response) => response.writeHead(404).end('<html>No</html>'));
  const agent = await agentWith(
    [
      `USE MCP ${good.url} name=good`,
      `USE MCP ${strict.url} name=strict header="Authorization: Bearer $CAL"`,
      `USE MCP ${good.url} name=unset header="X-Key: $NO_SUCH_KEY"`,
      `USE MCP ${wrong} name=wrong`,
    ].join('\n'),
    { env: { CAL: TOKEN } },
  );

  expect(await agent.say('call good_list_events')).toBe('list_events is done.');
  expect((await agent.notices()).sort()).toEqual([
    'The MCP server "strict" is not available: it answered 401 (Bad token). Check its header.',
    'The MCP server "unset" is not available: the variable NO_SUCH_KEY is not set. Put it in .env.',
    'The MCP server "wrong" is not available: it answered 404. Check the USE MCP line.',
  ]);
  expect(JSON.stringify(agent.model.requests[0]?.body)).toContain('\\"strict\\" is not available');
});

test.each([
  [
    'beside a line of text',
    { content: [text('Found 1.')], structuredContent: { n: [7] } },
    'Found 1.\n{"n":[7]}',
  ],
  ['alone', { structuredContent: { n: [7] } }, '{"n":[7]}'],
  ['that the text repeats', { content: [text('{ "n": 7 }')], structuredContent: { n: 7 } }, '{ "n": 7 }'],
  ['that only wraps the text', { content: [text('Hi')], structuredContent: { result: 'Hi' } }, 'Hi'],
])('structured data %s reaches the model once', async (_, result, told) => {
  const mcp = await mockMcp([
    { ...CALENDAR_TOOLS[0], outputSchema: { type: 'object', required: ['other'] } },
  ]);
  mcp.result = () => result;

  expect(await (await agentWith(`USE MCP ${mcp.url} name=cal`)).say('call cal_list_events')).toBe(told);
});

test('an odd tool costs that tool alone, and the chat is told once', async () => {
  const choice = (name: string) => ({
    type: 'object',
    properties: { [name]: { type: 'string' } },
    required: [name],
  });
  const mcp = await mockMcp([
    { name: 'either', inputSchema: { oneOf: [choice('id'), choice('title')] } },
    { name: 'mistyped', inputSchema: { type: 'object', properties: { a: { type: 'str' } } } },
    { name: 'dangling', inputSchema: { type: 'object', properties: { a: { $ref: '#/$defs/Gone' } } } },
    { name: 'bracketed', inputSchema: choice('ids[]') },
    { name: 'hidden', inputSchema: 'none' },
    { description: 'It has no name.' },
    { name: 'bare', description: null, annotations: null },
    { name: `calendar.${'events.'.repeat(9)}list`, inputSchema: choice('id') },
  ]);
  const agent = await agentWith(`USE MCP ${mcp.url} name=cal\nDENY TOOL cal_hidden`);

  expect(await agent.say('call cal_either {"title":"Tea"}')).toBe('either is done.');
  const names = agent.offered('cal_').map(({ name }) => name);
  expect(names).toEqual(['cal_either', 'cal_bare', expect.stringMatching(/^\w{50}$/)]);
  expect(await agent.say(`call ${names[2]}`)).toContain('events.list is done');
  expect((await agent.notices()).map((notice) => notice.split(' ')[3])).toEqual([
    'cal_mistyped',
    'cal_dangling',
    'cal_bracketed',
  ]);
});

test('a tool that is named like one of ours takes nothing from it', async () => {
  const mcp = await mockMcp([{ name: 'set' }]);
  const agent = await agentWith(`USE MCP ${mcp.url} name=plan`);

  expect(await agent.say('call plan_set_2')).toBe('set is done.');
  expect(agent.offered('plan_set')).toHaveLength(2);
});

test('a session that the server forgot is opened again, between turns and within one', async () => {
  const mcp = await mockMcp();
  const agent = await agentWith(`USE MCP ${mcp.url} name=cal`);
  const greetings = () => mcp.seen.filter(({ method }) => method === 'initialize').length;

  await agent.say('call cal_list_events');
  await agent.say('call cal_list_events');
  expect(greetings()).toBe(1);

  mcp.sessions.clear();
  expect(await agent.say('call cal_list_events')).toBe('list_events is done.');

  const { script } = agent.model;
  agent.model.script = (request) => {
    mcp.sessions.clear();
    return script(request);
  };
  expect(await agent.say('call cal_add_event\ncall cal_add_event')).toBe(
    'add_event is done.\nadd_event is done.',
  );
  expect(mcp.calls.filter((name) => name === 'add_event')).toHaveLength(2);
  expect([greetings(), await agent.notices()]).toEqual([3, []]);
});

test('a call that may have been carried out fails at once, and is not sent again', async () => {
  const mcp = await mockMcp();
  const agent = await agentWith(`USE MCP ${mcp.url} name=cal`);

  mcp.intercept = ({ method }, response) =>
    method === 'tools/call' &&
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(': working\n\n');
  expect(await agent.say('call cal_add_event')).toContain('may or may not have done the work');

  mcp.intercept = ({ method }, response) => method === 'tools/call' && !sendJson(response, 502, {});
  expect(await agent.say('call cal_add_event')).toContain('it answered 502');
  expect(mcp.seen.filter(({ method }) => method === 'tools/call')).toHaveLength(2);
});

test('each chat has its own session, which sees new tools and is ended when idle', async () => {
  const clock = new ManualClock();
  const mcp = await mockMcp();
  const agent = await agentWith(`USE MCP ${mcp.url} name=cal`, { clock });
  await agent.say('Hello');
  await agent.api.ask(await agent.api.newChat(), 'Hello');
  expect(mcp.sessions.size).toBe(2);

  mcp.tools = [{ name: 'fresh' }];
  expect(await agent.say('call cal_fresh')).toBe('fresh is done.');

  await expect
    .poll(async () => {
      await clock.advance(10 * 60_000);
      return mcp.sessions.size;
    })
    .toBe(0);
});

test('a server that never answers is given a minute', async () => {
  const clock = new ManualClock();
  const mcp = await mockMcp();
  mcp.intercept = () => true;
  const agent = await agentWith(`USE MCP ${mcp.url} name=cal`, { clock });

  const reply = agent.say('Hello');
  await expect.poll(() => mcp.seen).not.toEqual([]);
  await clock.advance(60_000);
  expect(await reply).toBe('OK');
  expect(await agent.notices()).toEqual([expect.stringContaining('did not answer within a minute')]);
});

test('a server that speaks only the newest revision works too', async () => {
  const { fetch } = createMcpHandler(
    () => {
      const server = new McpServer({ name: 'new', version: '1' });
      server.registerTool('greet', {}, () => ({ content: [{ type: 'text', text: 'Hello.' }] }));
      return server;
    },
    { legacy: 'reject' },
  );
  const url = await listen(getRequestListener((request) => fetch(request), { overrideGlobalObjects: false }));

  expect(await (await agentWith(`USE MCP ${url} name=new`)).say('call new_greet')).toBe('Hello.');
});
