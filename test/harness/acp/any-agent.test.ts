import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { failure } from '../conformance.ts';
import { greets, says, scriptedAgent, stops } from './scripted.ts';

const model = { name: 'big', temperature: null, contextTokens: null, hasTools: true };
const asks = (toolCall: object) => ({ toolCall: { toolCallId: 'call', ...toolCall } });

test('an unknown agent gets our tools, and the instructions once a process', async () => {
  const usage = { inputTokens: 10, outputTokens: 5, thoughtTokens: 2, totalTokens: 117 };
  const { ask, sent, prompts } = await scriptedAgent({
    'session/prompt': [
      [says('Hi'), { update: { sessionUpdate: 'something_new' } }, stops('end_turn', { usage })],
      [says('Again'), stops()],
    ],
  });
  const first = await ask('Hello');
  await ask('/logout');

  expect(first.reply).toBe('Hi');
  expect(first.all('usage')).toMatchObject([{ inputTokens: 110, outputTokens: 7 }]);
  expect(sent('session/new')[0].params.mcpServers).toMatchObject([{ type: 'http', name: 'retinue' }]);
  expect(prompts()).toEqual([expect.stringMatching(/You are a test agent.*Hello/s), 'Message:\n/logout']);
});

test('what a resume replays is no part of the reply', async () => {
  const { ask } = await scriptedAgent({ 'session/load': [[says('Old words'), { result: null }]] });
  expect((await ask('Hello', { conversationId: 'one' })).reply).toBe('OK');
});

test('an agent that cannot resume has lost the conversation', async () => {
  const { ask } = await scriptedAgent({ initialize: greets({}) });
  expect((await ask('Hello', { conversationId: 'one' })).outcome).toMatchObject(failure('conversation-lost'));
});

test('the model and thinking level are chosen where they are offered', async () => {
  const levels = { id: 'effort', category: 'thought_level', options: [{ options: [{ value: 'low' }] }] };
  const { ask, sent } = await scriptedAgent(
    {
      'session/new': [[{ result: { sessionId: 'one', configOptions: [{ id: 'm', category: 'model' }] } }]],
      'session/set_config_option': [[{ result: { configOptions: [levels] } }]],
    },
    { model, thinking: 'low' },
  );

  expect((await ask('Hello')).all('warning')).toEqual([]);
  expect(sent('session/set_config_option').map(({ params }) => params)).toMatchObject([
    { configId: 'm', value: 'big' },
    { configId: 'effort', value: 'low' },
  ]);
});

test('what is not offered is warned of, and the turn goes on', async () => {
  const { ask } = await scriptedAgent({ initialize: greets({}) }, { model, thinking: 'low' });
  const { reply, all } = await ask('Hello');

  expect(reply).toBe('OK');
  expect(
    all('warning')
      .map(({ message }) => message)
      .join('\n'),
  ).toMatch(/ignores big.*\n.*level low/);
});

test('an agent that cannot speak MCP over HTTP is given our tools through a program', async () => {
  const { ask, sent } = await scriptedAgent({ initialize: greets({}) });
  await ask('Hello');

  const [{ command, args, env }] = sent('session/new')[0].params.mcpServers;
  const variables = Object.fromEntries(env.map(({ name, value }: Record<string, string>) => [name, value]));
  const client = new Client({ name: 'agent', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env: variables }));
  onTestFinished(() => client.close());

  expect(args.join()).not.toContain(variables.RETINUE_TURN_TOKEN);
  expect(await client.callTool({ name: 'note_down', arguments: { note: 'tea' } })).toMatchObject({
    content: [{ text: 'Noted as entry 4711.' }],
  });
});

test.each<[string, object, object[]]>([
  ['a tool of ours', { title: 'mcp__retinue__note_down' }, []],
  ['a command named like one', { title: 'retinue_note_down', kind: 'execute' }, [{ kind: 'command' }]],
  ['a tool that we do not offer', { title: 'mcp__retinue__other' }, [{ kind: 'other' }]],
  [
    'two commands',
    { kind: 'execute', rawInput: { commands: ['ls "', 'rm x'] } },
    [{ command: 'ls "' }, { command: 'rm x' }],
  ],
  [
    'a command in pieces',
    { kind: 'execute', title: 'ls', rawInput: { command: ['rm', 'x'] } },
    [{ kind: 'other' }],
  ],
  [
    'a command elsewhere',
    { kind: 'execute', rawInput: { command: 'ls', cwd: '/srv' } },
    [{ input: { dir: '/srv' } }],
  ],
  ['an edit of no file', { kind: 'edit', title: 'Edit' }, [{ kind: 'other' }]],
  [
    'a move',
    { kind: 'move', rawInput: { input: '*** Update File: a\n*** Move to: ../b' } },
    [{ paths: ['a', '../b'] }],
  ],
  ['a page', { kind: 'fetch', rawInput: { url: 'page' } }, [{ kind: 'web' }]],
])('a request for %s is put to the policy as what it is, and allowed only once', async (_, call, actions) => {
  const { ask, sent } = await scriptedAgent({ 'session/prompt': [[asks(call), says('OK'), stops()]] });

  expect((await ask('Go')).actions).toMatchObject(actions);
  expect(sent(undefined)).toMatchObject([{ result: { outcome: { optionId: 'allow_once' } } }]);
});

test('an agent that stops at each denial is told the reason, but not for ever', async () => {
  const stubborn = Array.from({ length: 9 }, (_, n) => [
    asks({ toolCallId: `${n}`, title: 'rm x', kind: 'execute' }),
    stops(),
  ]);
  const { ask, prompts } = await scriptedAgent({ 'session/prompt': stubborn });
  await ask('Go', { approve: async () => ({ allowed: false, reason: 'Keep it.' }) });

  expect(prompts()).toHaveLength(6);
  expect(prompts()[1]).toContain('shell {"command":"rm x"}: Keep it.');
});

const error = (code: number, message: string) => ({ error: { code, message } });

test.each<[object, string]>([
  [error(-32000, 'Authentication required'), 'not-signed-in'],
  [error(-32603, 'Internal error: 429 Too Many Requests'), 'rate-limit'],
  [error(-32603, 'You have hit your weekly limit'), 'usage-limit'],
  [error(-32603, "This model's maximum context length is 8192 tokens"), 'context-overflow'],
  [error(-32603, 'The model `big` does not exist'), 'misconfigured'],
  // What Gemini CLI, Qwen Code, OpenCode, Cline and Copilot say of a closed port. They take up to a minute to say it.
  [error(-32603, 'exception TypeError: fetch failed sending request'), 'unreachable'],
  [error(-32603, 'Connection error.'), 'unreachable'],
  [error(-32603, 'Cannot connect to API: Unable to connect.'), 'unreachable'],
  [error(-32603, 'Could not connect to local model provider'), 'unreachable'],
  [error(-32603, '503 Down for repairs'), 'unreachable'],
  [error(-32603, 'Oops'), 'crash'],
  [stops('refusal'), 'refusal'],
  [stops('max_tokens'), 'context-overflow'],
  [stops('cancelled'), 'crash'],
  [{ result: 'garbage' }, 'crash'],
])('the ending %j is typed as %s', async (ending, kind) => {
  const { ask } = await scriptedAgent({ 'session/prompt': [[ending]] });
  expect((await ask('Go')).outcome).toMatchObject(
    failure(kind, { message: expect.stringMatching(/ACP agent node|The model (refused|ran out of room)/) }),
  );
});

test('another version of the protocol is refused', async () => {
  const { ask } = await scriptedAgent({ initialize: [[{ result: { protocolVersion: 2 } }]] });
  expect((await ask('Go')).outcome).toMatchObject(failure('misconfigured'));
});

test('a token that the agent quotes is not repeated', async () => {
  const { ask } = await scriptedAgent({ 'session/prompt': [[error(1, 'Bad turn-token-for-tests')]] });
  expect(JSON.stringify((await ask('Go')).outcome)).toContain('Bad [secret]');
});
