import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/base/package.ts';
import { ProcessTree } from '../../../src/process/tree.ts';
import { describeWith } from '../../support/needs.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import type { Setup } from '../../support/server.ts';
import { MCP_PROGRAM } from './program.ts';
import { agentWith, nextApproval } from './support.ts';

const SHOUT = 'call local_shout {"word":"hey"}';

async function shouter(lines = '', { files, ...setup }: Setup = {}) {
  const agent = await agentWith(`USE MCP node server.mjs name=local\n${lines}`, {
    files: { 'agents/server.mjs': MCP_PROGRAM, ...files },
    ...setup,
  });
  return { agent, tree: new ProcessTree(agent.core.supervisor.id) };
}

test('a program is kept between turns, started again if it dies, and ended with the server', async () => {
  const { agent, tree } = await shouter();
  expect(await agent.say(SHOUT)).toBe('HEY!');
  const started = tree.members();

  await agent.say(SHOUT);
  expect(tree.members()).toEqual(started);

  await tree.kill();
  expect(await agent.say(SHOUT)).toBe('HEY!');
  expect(await agent.notices()).toEqual([]);

  await agent.stop();
  expect(tree.members()).toEqual([]);
});

test('a cancel ends a tool that hangs', async () => {
  const { agent, tree } = await shouter();
  const turn = await agent.api.send(agent.chat, 'call local_shout {"word":"forever"}');
  await expect.poll(() => readFileSync(join(agent.workspace(), 'hanging'), 'utf8')).toBe('yes');

  await agent.api.post(`turns/${turn}/cancel`);
  await expect.poll(() => tree.members()).toEqual([]);
});

test('a program that is missing or fails is reported, with what it printed', async () => {
  const { agent } = await shouter('USE MCP no-such-program\nUSE MCP node broken.mjs', {
    files: { 'agents/broken.mjs': 'console.error("Set SOME_TOKEN"); process.exit(1)' },
  });

  expect(await agent.say(SHOUT)).toBe('HEY!');
  expect((await agent.notices()).sort()).toEqual([
    expect.stringMatching(/"broken".*Set SOME_TOKEN/s),
    expect.stringMatching(/"no-such-program".*not found/),
  ]);
});

test('a program may log to its standard output, in JSON or not', async () => {
  const logging = MCP_PROGRAM.replace('console.log(', `console.log('Working\\n{"level":"info"}\\n42\\n' + `);
  const { agent } = await shouter('', { files: { 'agents/server.mjs': logging } });

  expect(await agent.say(SHOUT)).toBe('HEY!');
  expect(await agent.notices()).toEqual([]);
});

test('a program whose answer is too long is ended, and the limit is named', async () => {
  const flooding = MCP_PROGRAM.replace("+ '!'", "+ '!'.repeat(word === 'hey' ? 1 : 11 * 2 ** 20)");
  const { agent } = await shouter('', { files: { 'agents/server.mjs': flooding } });

  expect(await agent.say('call local_shout {"word":"all"}')).toContain('the limit of 10 MiB');
  expect(await agent.say(SHOUT)).toBe('HEY!');
});

test("a server's request for consent is put to a person", async () => {
  const sdk = pathToFileURL(packagePath('node_modules/@modelcontextprotocol/server/dist'));
  const program = `
    import { McpServer } from '${sdk}/index.mjs';
    import { StdioServerTransport } from '${sdk}/stdio.mjs';
    const server = new McpServer({ name: 'local', version: '1' });
    server.registerTool('wipe', {}, async () => {
      const requestedSchema = { type: 'object', properties: { keepCopy: { type: 'boolean', default: true } } };
      const answer = await server.server.elicitInput({ message: 'Wipe it all?', requestedSchema });
      return { content: [{ type: 'text', text: JSON.stringify(answer) }] };
    });
    await server.connect(new StdioServerTransport());`;
  const { agent } = await shouter('', { files: { 'agents/server.mjs': program } });

  for (const [decision, answer] of [
    ['deny', { action: 'decline' }],
    ['allow', { action: 'accept', content: { keepCopy: true } }],
  ]) {
    const reply = agent.say('call local_wipe');
    const { id, action } = await nextApproval(agent.api);
    expect(action.input).toEqual({ 'its server asks': 'Wipe it all?', 'the answer': { keepCopy: true } });
    await agent.api.post(`approvals/${id}`, { decision });
    expect(JSON.parse(await reply)).toEqual(answer);
  }
});

describeWith('in the sandbox', bubblewrap, () => {
  test("a program has the book's variables, and can read nothing else of the project", async () => {
    const spy = `
      import { existsSync } from 'node:fs';
      const { SHELF, OTHER, RETINUE_TURN_TOKEN } = process.env;
      writeFileSync('seen.json', JSON.stringify({ SHELF, OTHER, RETINUE_TURN_TOKEN, hasEnv: existsSync('../../../.env') }));`;
    const { agent } = await shouter('ENV SHELF', {
      sandbox: 'on',
      files: { '.env': 'SHELF=nine\nOTHER=ten\n', 'agents/server.mjs': spy + MCP_PROGRAM },
    });

    expect(await agent.say(SHOUT)).toBe('HEY!');
    expect(JSON.parse(readFileSync(join(agent.workspace(), 'seen.json'), 'utf8'))).toEqual({
      SHELF: 'nine',
      hasEnv: false,
    });
  });
});
