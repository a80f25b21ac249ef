import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startProvider } from '../../harness/provider/server.ts';
import { Api } from '../../support/api.ts';
import { never, typed } from '../../support/cue.ts';
import { callTool } from '../../support/model.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { addPerson } from '../../support/people.ts';
import { bareEnvironment, scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { turnsOf } from '../../support/unattended.ts';

const files = {
  'agents/helper.book': 'Helper\n\nMETA DESCRIPTION Helps out\nSCHEDULE 0 9 * * 1\nTidy up.\n',
  'agents/vault.book': 'Vault\n\nMETA VISIBILITY PRIVATE\n',
};

const asking = (input: object) => ({
  name: 'ask_agent',
  arguments: { agent: 'helper', message: 'Hello', ...input },
});

describe.each(['legacy', 'auto'] as const)('The MCP client in %s mode', (mode) => {
  async function connect({ url, key }: Api) {
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
    onTestFinished(() => client.close());
    return client;
  }

  test('lists agents, asks one with progress, continues the chat and reads its plans', async () => {
    const { api } = await testServer({
      files,
      script: (request) =>
        request.toolResults.length > 0 ? `You said ${typed(request)}` : callTool('plan_list', {}),
    });
    const client = await connect(api);

    expect((await client.callTool({ name: 'list_agents' })).structuredContent).toMatchObject({
      agents: [{ slug: 'helper', description: 'Helps out' }, { slug: 'vault' }],
    });

    const progress: unknown[] = [];
    const first = await client.callTool(asking({}), { onprogress: ({ message }) => progress.push(message) });
    expect(first.content[0]).toEqual({ type: 'text', text: 'You said Hello' });
    expect(progress).toContain('Helper is using plan_list.');

    const { chatId } = first.structuredContent as { chatId: string };
    await client.callTool(asking({ message: 'more', chatId }));
    expect(await api.texts(chatId, 'agent')).toEqual(['You said Hello', 'You said more']);

    expect(
      (await client.callTool({ name: 'list_plans', arguments: { agent: 'helper' } })).structuredContent,
    ).toMatchObject({
      plans: [{ message: 'Tidy up.', cronExpression: '0 9 * * 1' }],
    });
  });

  test("gets no more than its user may see, and each refusal as the tool's result", async () => {
    const { api } = await testServer({ files });
    const client = await connect(await addPerson(api, 'dana'));
    const refusal = (text: string) => ({ isError: true, content: [{ text: expect.stringContaining(text) }] });

    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['list_agents', 'ask_agent']);
    expect(JSON.stringify(await client.callTool({ name: 'list_agents' }))).not.toContain('vault');
    expect(await client.callTool(asking({ agent: 'vault' }))).toMatchObject(refusal('no agent "vault"'));
    expect(await client.callTool(asking({ chatId: await api.newChat() }))).toMatchObject(
      refusal('no such chat'),
    );

    await api.post('pause');
    expect(await client.callTool(asking({}))).toMatchObject(refusal('paused'));
  });

  test("cancels its own call, and not another client's of the same number", async () => {
    const { api, model } = await testServer({ script: never });
    const [other, client] = [await connect(api), await connect(api)];
    other.callTool(asking({})).catch(() => {});
    await model.request(0);

    const controller = new AbortController();
    client.callTool(asking({}), { signal: controller.signal }).catch(() => {});
    await model.request(1);
    controller.abort();
    await expect.poll(() => turnsOf(api)).toMatchObject([{ state: 'cancelled' }, { state: 'running' }]);
  });

  test('cancels the turn by going away', async () => {
    const { api, model } = await testServer({ script: never });
    const client = await connect(api);
    const asked = client.callTool(asking({})).catch(() => {});

    await model.request(0);
    await client.close();
    await asked;
    await expect.poll(() => turnsOf(api)).toMatchObject([{ state: 'cancelled' }]);
  });
});

test("a running turn's token opens neither /mcp nor /v1 nor /metrics", async () => {
  const { api } = await testServer({
    files: {
      'agents/helper.book': 'Helper\n\nHARNESS command ./try.mjs\n',
      'agents/try.mjs': `#!${process.execPath}
        const { RETINUE_URL: url, RETINUE_MCP_URL: tools, RETINUE_TURN_TOKEN: token } = process.env;
        const headers = { authorization: 'Bearer ' + token, 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
        const post = { method: 'POST', body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' }) };
        for (const [address, init] of [[tools, post], [url + '/mcp', post], [url + '/v1/chat/completions', post], [url + '/metrics']]) {
          console.log((await fetch(address, { ...init, headers })).status);
        }`,
    },
  });

  expect((await api.ask(await api.newChat(), 'Go.')).text.trim().split('\n')).toEqual([
    '200',
    '401',
    '401',
    '401',
  ]);
  expect((await new Api(api.url, '').fetch('/mcp')).status).toBe(401);
});

describeWith('Claude Code', testBinary('claude'), () => {
  test('calls an agent through /mcp, set up as the docs say', async () => {
    const { api } = await testServer({ script: (request) => `Marzipan, since you ask "${typed(request)}"` });
    const provider = await startProvider(({ tools }) => tools.length === 0);
    onTestFinished(provider.close);
    provider.will(
      { tool: 'mcp__retinue__ask_agent', input: { agent: 'helper', message: 'The word?' } },
      'Done.',
    );

    const env = bareEnvironment({
      ANTHROPIC_BASE_URL: provider.url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    });
    const cwd = scratch();
    const claude = (...args: string[]) => {
      const running = promisify(execFile)(testBinary('claude').path, args, { env, cwd });
      running.child.stdin?.end();
      onTestFinished(() => void running.child.kill());
      return running;
    };

    await claude(
      'mcp',
      'add',
      '--transport',
      'http',
      'retinue',
      `${api.url}/mcp`,
      '--header',
      `Authorization: Bearer ${api.key}`,
    );
    const { stdout } = await claude('--print', 'Ask the helper.', '--allowedTools', 'mcp__retinue');

    expect(stdout.trim()).toBe('Done.');
    expect(provider.heard).toMatch(/Marzipan, since you ask .*The word\?.*chatId/);
  });
});
