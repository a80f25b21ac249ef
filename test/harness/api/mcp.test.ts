import { expect, test } from 'vitest';
import type { McpServer } from '../../../src/book/definition.ts';
import { ProcessTree } from '../../../src/process/tree.ts';
import { callTool, mockModel } from '../../support/model.ts';
import { bareEnvironment, scratch } from '../../support/scratch.ts';
import { MCP_PROGRAM } from '../mcp-program.ts';
import { noteTool, startToolServer } from '../rig.ts';
import { ANSWERED, apiAgent, rawServer } from './agent.ts';

function program(name: string, source: string, command = 'node'): McpServer {
  return { kind: 'command', name, command, args: ['server.mjs'], dir: scratch({ 'server.mjs': source }) };
}

async function agentWith(mcpServers: McpServer[], tool: string, input: object) {
  const model = await mockModel(({ toolResults }) => toolResults[0] ?? callTool(tool, input));
  const agent = apiAgent(model.env, { mcpServers, env: bareEnvironment() });
  return { ...agent, model, tree: new ProcessTree(agent.supervisor.id) };
}

test('a tool at an address is called once it is approved, and not if it is denied', async () => {
  const notes: unknown[] = [];
  const url = await startToolServer([noteTool(notes)]);
  const { ask } = await agentWith([{ kind: 'url', name: 'my.web', url }], 'my_web_note_down', {
    note: 'tea',
  });

  expect(await ask()).toMatchObject({
    reply: 'Noted as entry 4711.',
    actions: [{ kind: 'mcp', input: { note: 'tea' } }],
  });
  expect((await ask('Again', { approve: async () => ({ allowed: false, reason: 'No.' }) })).reply).toBe(
    'Not allowed: No.',
  );
  expect(notes).toEqual([{ note: 'tea' }]);
});

test('a program is kept between turns, started again if it dies, and ended with the session', async () => {
  const { ask, session, tree } = await agentWith([program('local', MCP_PROGRAM)], 'local_shout', {
    word: 'hey',
  });
  expect((await ask()).reply).toBe('HEY!');
  const started = tree.members();

  await ask();
  expect(session.isWarm).toBe(true);
  expect(tree.members()).toEqual(started);

  await tree.kill();
  await expect.poll(async () => (await ask()).reply).toBe('HEY!');

  await session.close();
  expect(tree.members()).toEqual([]);
});

test('a cancel ends a tool that hangs', async () => {
  const { ask, tree } = await agentWith([program('local', MCP_PROGRAM)], 'local_shout', { word: 'forever' });
  const cancel = new AbortController();
  const approve = async () => {
    setImmediate(() => cancel.abort());
    return { allowed: true as const };
  };

  expect((await ask('Go', { approve, signal: cancel.signal })).outcome).toEqual({ type: 'aborted' });
  expect(tree.members()).toEqual([]);
});

test('servers that fail are warned of, and the turn goes on with the rest', async () => {
  const { url } = await rawServer((_, response) => response.writeHead(404).end());
  const servers: McpServer[] = [
    { kind: 'url', name: 'wrong', url },
    program('missing', '', 'no-such-program'),
    program('broken', 'console.error("Set SOME_TOKEN"); process.exit(1)'),
    program('local', MCP_PROGRAM),
  ];
  const { outcome, reply, all } = await (await agentWith(servers, 'local_shout', { word: 'hey' })).ask();

  expect({ outcome, reply }).toEqual({ outcome: ANSWERED, reply: 'HEY!' });
  expect(
    all('warning')
      .map((warning) => JSON.stringify(warning))
      .sort(),
  ).toEqual([
    expect.stringMatching(/broken.*Set SOME_TOKEN/),
    expect.stringMatching(/missing.*no-such-program.*not found/),
    expect.stringMatching(/wrong.*Check the USE MCP line/),
  ]);
});
