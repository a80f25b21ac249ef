import { cpSync, existsSync, readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type Clock, DAY_MS, MINUTE_MS, systemClock } from '../../src/base/clock.ts';
import { packagePath } from '../../src/base/package.ts';
import { GraphServer, type ServerSpec } from '../../src/harness/langgraph/graph-server.ts';
import { readProcessTable } from '../../src/process/process-table.ts';
import { ServerProcess } from '../../src/process/server-process/server-process.ts';
import { Supervisor } from '../../src/process/supervisor.ts';
import { askWith, imagesIn, pngOf } from '../features/files/support.ts';
import { spawnServer } from '../support/cli.ts';
import { ManualClock } from '../support/clock.ts';
import { silentLogger } from '../support/log.ts';
import { callTool } from '../support/model.ts';
import { describeWith, testBinary } from '../support/needs.ts';
import { outerPid } from '../support/processes.ts';
import { bubblewrap } from '../support/sandbox.ts';
import { bareEnvironment, scratch, writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';
import { listen } from '../support/tunnel.ts';

// Each start of the CLI compiles TypeScript, and one test makes four.
vi.setConfig({ testTimeout: 300_000, expect: { poll: { timeout: 120_000, interval: 50 } } });

const CLI = testBinary('langgraphjs');
const BOOK =
  'Helper\n\nGOAL Answer in rhyme.\nHARNESS langgraph ../graphs/graph.ts:graph\nENV OPENAI_BASE_URL OPENAI_API_KEY\n';

const WITH_MODEL = `
  import { tool } from '@langchain/core/tools';
  import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
  import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
  import { ChatOpenAI } from '@langchain/openai';

  const tools = [tool(() => String(process.pid), { name: 'pid', description: 'The id', schema: { type: 'object' } })];
  const model = new ChatOpenAI({ model: 'mock', streaming: true, maxRetries: 0 }).bindTools(tools);
  export const graph = new StateGraph(MessagesAnnotation)
    .addNode('chat', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode('tools', new ToolNode(tools))
    .addEdge(START, 'chat').addConditionalEdges('chat', toolsCondition).addEdge('tools', 'chat').compile();`;

/** A graph of one node, which replies with the value of the expression. */
const replying = (expression: string) => `
  import { existsSync } from 'node:fs';
  import { interrupt, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';

  const reply = async (text, retinue) => ${expression};
  export const graph = new StateGraph(MessagesAnnotation)
    .addNode('reply', async ({ messages }, { configurable }) => ({
      messages: [{ role: 'assistant', content: String(await reply(messages.at(-1).content, configurable.retinue)) }],
    }))
    .addEdge(START, 'reply').compile();`;

/** A node whose messages are all that it was given and more, as are those of a subgraph. */
const NESTED = `${WITH_MODEL.replace('export const graph', 'const inner')}
  import { interrupt } from '@langchain/langgraph';

  const middle = new StateGraph(MessagesAnnotation)
    .addNode('inner', inner)
    .addNode('check', ({ messages }) => ({
      messages: messages.at(-1).content === 'Unsure' ? [{ role: 'assistant', content: interrupt('Really?') }] : messages,
    }))
    .addEdge(START, 'inner').addEdge('inner', 'check').compile();
  export const graph = new StateGraph(MessagesAnnotation).addNode('middle', middle).addEdge(START, 'middle').compile();`;

/** One node asks, and the next has the model act on the answer. */
const ASKING = `
  import { interrupt, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
  import { ChatOpenAI } from '@langchain/openai';

  const model = new ChatOpenAI({ model: 'mock', streaming: true, maxRetries: 0 });
  export const graph = new StateGraph(MessagesAnnotation)
    .addNode('ask', () => ({ messages: [{ role: 'user', content: interrupt('What?') + ' in ' + interrupt('Which colour?') }] }))
    .addNode('paint', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addEdge(START, 'ask').addEdge('ask', 'paint').compile();`;

/** Replies with how many messages its store has seen, and how many its thread has. */
const COUNTING = `
  import { Annotation, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';

  export const graph = new StateGraph(Annotation.Root({ ...MessagesAnnotation.spec, turns: Annotation() }))
    .addNode('count', async ({ turns = 0 }, { store }) => {
      const all = ((await store.get(['counts'], 'all'))?.value.all ?? 0) + 1;
      await store.put(['counts'], 'all', { all });
      return { turns: turns + 1, messages: [{ role: 'assistant', content: all + ' in all, ' + (turns + 1) + ' here' }] };
    })
    .addEdge(START, 'count').compile();`;

function project(graph: string, files: Record<string, string> = {}) {
  const dir = scratch({
    'agents/helper.book': BOOK,
    'package.json': '{"type":"module"}',
    'graphs/graph.ts': graph,
    ...files,
  });
  symlinkSync(realpathSync(packagePath('test/binaries/node_modules')), join(dir, 'node_modules'));
  return dir;
}

const processesOf = (dir: string) =>
  readProcessTable().filter(
    (entry) => /LANGGRAPH_CLI_NO_ANALYTICS/.test(entry.environment()) && entry.environment().includes(dir),
  );

test.for([
  ['./graph.ts', 'does not name a file and an export'],
  ['./missing.ts:graph', 'There is no file'],
  ['./graph.ts:graph envs=.env', 'does not know "envs=.env"'],
  ['./graph.ts:graph', 'npm install --save-dev @langchain/langgraph-cli'],
])('"HARNESS langgraph %s" holds its turns and says why', async ([words, cause = '']) => {
  const { api } = await testServer({
    files: { 'agents/helper.book': `Helper\nHARNESS langgraph ${words}`, 'agents/graph.ts': '' },
  });
  const turnId = await api.send(await api.newChat(), 'Hello');
  await api.until(turnId, {
    attempts: 0,
    waitingFor: { kind: 'hold', message: expect.stringContaining(cause) },
  });
});

const pythonSpec = (dir: string): ServerSpec => ({
  graph: {
    kind: 'local',
    language: 'python',
    file: join(dir, 'graph.py'),
    exported: 'graph',
    envFile: undefined,
    checkpointer: '/saver.py:make',
  },
  dir: join(dir, '.state'),
  env: bareEnvironment(),
  confinement: null,
});

test("a .py graph is given to its own Python's CLI, and a start that keeps failing backs off", async () => {
  const waits: number[] = [];
  const clock: Clock = {
    ...systemClock,
    now: () => 0,
    after: (delayMs, callback) =>
      systemClock.after(delayMs < MINUTE_MS && waits.push(delayMs) ? 0 : delayMs, callback),
  };
  const dir = scratch({
    'graph.py': '',
    '.venv/bin/python': '#!/bin/sh\necho "$@"\ncat langgraph.json\nexit 3',
  });
  const supervisor = new Supervisor();
  const server = new GraphServer({ supervisor, clock, log: silentLogger, projectDir: dir });
  onTestFinished(async () => void (await server.stop().then(() => supervisor.stop())));

  const spec = pythonSpec(dir);
  for (const _ of [1, 2, 3, 4]) {
    await expect(server.use(spec, new AbortController().signal, async () => {})).rejects.toThrow(
      /-m langgraph_cli dev .* --no-browser --no-reload --allow-blocking.*graph\.py:graph.*saver\.py:make/s,
    );
  }
  expect(waits).toEqual([500, 1000, 2000]);
});

test('a server that a stopped turn left in an endless loop is replaced', async () => {
  const dir = scratch({
    'graph.py': '',
    '.venv/bin/python': `#!/usr/bin/env node
      require('http').createServer(({ url }, response) => {
        response.end(String(process.pid), () => url === '/hang' && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0));
      }).listen(process.argv[process.argv.indexOf('--port') + 1], '127.0.0.1');`,
  });
  const clock: Clock = {
    ...systemClock,
    now: () => 0,
    after: (delayMs, callback) => systemClock.after(delayMs < MINUTE_MS ? 0 : delayMs, callback),
  };
  const supervisor = new Supervisor();
  const server = new GraphServer({ supervisor, clock, log: silentLogger, projectDir: dir });
  onTestFinished(async () => void (await server.stop().then(() => supervisor.stop())));

  const spec = pythonSpec(dir);
  const pidAt = async ({ url }: { url: string }) => (await fetch(url)).text();
  const cancel = new AbortController();
  const first = await server.use(spec, cancel.signal, ({ url }) =>
    pidAt({ url: `${url}/hang` }).finally(() => cancel.abort()),
  );
  expect(await server.use(spec, new AbortController().signal, pidAt)).not.toBe(first);
});

describeWith('a supervised langgraph dev', CLI, () => {
  test("a photo reaches the graph's model", async () => {
    const { api, model } = await testServer({ dir: project(WITH_MODEL) });
    await askWith(api, await api.newChat(), 'Look.', { 'flag.png': pngOf(48, 32) });
    expect(imagesIn(model.requests[0]?.body)).toEqual(['48x32 top left']);
  });

  test('answers a chat, forgets a cancelled run, and rebuilds the thread after being killed', async () => {
    const { api, model, dir } = await testServer({ dir: project(WITH_MODEL) });
    const said = () =>
      model.requests
        .at(-1)
        ?.body.messages.slice(1)
        .map(({ content }) => content);
    model.script = ({ toolResults: [pid] }) => (pid ? `I am ${pid}` : callTool('pid', {}));

    const chatId = await api.newChat();
    const first = await api.ask(chatId, 'Who?');
    const pid = Number(first.toolCalls[0].result);
    expect(first).toMatchObject({ text: `I am ${pid}`, toolCalls: [{ name: 'pid' }] });
    expect((await api.turn(first.turnId)).usage).toMatchObject({ inputTokens: 20, outputTokens: 10 });
    expect(model.requests[0]?.system).toContain('Answer in rhyme.');

    model.script = () => new Promise(() => {});
    const stalled = await api.send(chatId, 'Stall');
    const request = await model.request(2);
    await api.post(`turns/${stalled}/cancel`);
    await request.closed;

    model.script = () => 'Fine';
    expect((await api.ask(chatId, 'Next')).text).toBe('Fine');
    expect(
      said()
        ?.join()
        .match(/Who\?|Stall|Next/g),
    ).toEqual(['Who?', 'Stall', 'Next']);
    expect(said()).toContain(String(pid));

    model.script = () => {
      model.script = () => 'Back again';
      process.kill(outerPid(dir, pid) ?? expect.fail('It is not running'), 'SIGKILL');
      return new Promise(() => {});
    };
    const turnId = await api.send(chatId, 'Die');
    await model.request(4);
    await expect.poll(() => api.turn(turnId)).toMatchObject({ state: 'answered', attempts: 2 });
    expect((await api.texts(chatId, 'agent')).at(-1)).toBe('Back again');
    expect(
      said()
        ?.join()
        .match(/Who\?|Next|Fine|Die/g),
    ).toEqual(['Who?', 'Next', 'Fine', 'Die']);

    // A thread that has outgrown the model is left for a new one.
    model.script = ({ toolResults: [result] }) => result ?? callTool('pid', {});
    await api.ask(chatId, 'Grow');
    const tooLong = {
      status: 400,
      body: { error: { message: 'The maximum context length is 8192 tokens' } },
    };
    model.script = ({ body }) => (body.messages.some(({ role }) => role === 'tool') ? tooLong : 'Shorter');
    expect((await api.ask(chatId, 'More')).text).toBe('Shorter');
  });

  test('the answer to an interrupt outlives a retry, but not a cancel', async () => {
    const { api, model } = await testServer({ dir: project(ASKING) });
    const echo: typeof model.script = ({ body }) => `Painted: ${body.messages.at(-1)?.content}`;
    async function reachLastQuestion() {
      const chatId = await api.newChat();
      expect((await api.ask(chatId, 'Paint')).text).toBe('What?');
      expect((await api.ask(chatId, 'door')).text).toBe('Which colour?');
      return chatId;
    }

    model.script = () => {
      model.script = echo;
      return { status: 500, body: {} };
    };
    expect((await api.ask(await reachLastQuestion(), 'blue')).text).toBe('Painted: door in blue');

    const chatId = await reachLastQuestion();
    model.script = () => new Promise(() => {});
    const regretted = await api.send(chatId, 'pink');
    const request = await model.request(2);
    await api.post(`turns/${regretted}/cancel`);
    await request.closed;

    model.script = echo;
    expect((await api.ask(chatId, 'red')).text).toBe('What?');
    await api.ask(chatId, 'gate');
    expect((await api.ask(chatId, 'red')).text).toBe('Painted: gate in red');
  });

  test("a subgraph's tool calls are recorded once, and before the reply that follows them", async () => {
    const { api, model } = await testServer({ dir: project(NESTED) });
    const chatId = await api.newChat();
    async function ask(text: string, reply: string) {
      model.script = ({ body }) => (body.messages.at(-1)?.role === 'tool' ? reply : callTool('pid', {}));
      const answer = await api.ask(chatId, text);
      return [answer.text, answer.toolCalls.length];
    }

    expect(await ask('One', 'First')).toEqual(['First', 1]);
    expect(await ask('Two', 'Second')).toEqual(['Second', 1]);
    expect(await ask('Three', 'Unsure')).toEqual(['Unsure\n\nReally?', 1]);
    expect(await ask('Yes', '')).toEqual(['Yes', 0]);
    expect(await api.texts(chatId, 'notice')).toEqual([]);
  });

  test('a thread is cleared after 30 idle days, and the store stays, even in a project that has moved', async () => {
    const clock = new ManualClock(new Date().toISOString());
    const server = await testServer({ dir: project(COUNTING), clock });
    const { api } = server;
    const [old, other] = [await api.newChat(), await api.newChat()];
    await api.ask(old, 'Count');

    clock.shift(29 * DAY_MS);
    await api.ask(other, 'Count');
    expect((await api.ask(old, 'Count')).text).toBe('3 in all, 2 here');

    // The graph's server dates its threads by the real clock.
    clock.shift(2 * DAY_MS);
    await api.ask(other, 'Count');
    expect((await api.ask(old, 'Count')).text).toBe('5 in all, 1 here');

    await server.stop();
    const dir = project(COUNTING);
    cpSync(join(server.dir, '.retinue'), join(dir, '.retinue'), { recursive: true });
    const moved = await testServer({ dir });
    expect((await moved.api.ask(await moved.api.newChat(), 'Count')).text).toBe('6 in all, 1 here');
  });

  test('reports a broken graph with its cause, takes up edits, and stops when idle', async () => {
    const clock = new ManualClock();
    const dir = project("throw new Error('the index is missing');");
    const { api } = await testServer({ dir, clock });
    const chatId = await api.newChat();
    const failure = async () => (await api.ended(await api.send(chatId, 'Hello'))).error;

    expect(await failure()).toEqual({
      code: 'misconfigured',
      message: expect.stringMatching(/exited with code 1.*the index is missing/s),
    });
    writeFiles(dir, {
      'graphs/graph.ts': "export const graph = () => { throw new Error('no such model'); };",
    });
    expect((await failure()).message).toMatch(/readiness check.*no such model/s);

    writeFiles(dir, {
      'graphs/graph.ts': replying("(await import('./word.ts')).word"),
      'graphs/word.ts': "export const word = 'one';",
    });
    expect((await api.ask(chatId, 'Hello')).text).toBe('one');
    writeFiles(dir, { 'graphs/word.ts': "export const word = 'two';" });
    expect((await api.ask(chatId, 'Hello')).text).toBe('two');
    expect((await api.texts(chatId, 'notice')).join()).not.toMatch(/afresh|ZodError/);

    expect(processesOf(dir)).not.toEqual([]);
    clock.advance(10 * MINUTE_MS);
    await expect.poll(() => processesOf(dir)).toEqual([]);
  });

  test('gives the graph its env file and our tools, and is gone after kill -9 of Retinue', async () => {
    const report = `JSON.stringify({
      env: process.env,
      tools: await fetch(retinue.tools.url, {
        method: 'POST',
        headers: { authorization: 'Bearer ' + retinue.tools.token, accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' }),
      }).then((response) => response.text()),
      cors: (await fetch(process.env.LANGGRAPH_API_URL + '/ok', { headers: { origin: 'http://page.test' } })).headers.get('access-control-allow-origin'),
    })`;
    const dir = project(replying(report), {
      'agents/helper.book':
        'Helper\nHARNESS langgraph ../graphs/graph.ts:graph env=graph.env\nENV LANGGRAPH_CLOUD_LICENSE_KEY',
      'agents/graph.env': 'FROM_FILE=yes',
    });
    const { api, kill } = await spawnServer({
      dir,
      env: { LANGGRAPH_CLOUD_LICENSE_KEY: 'dummy', OTHER_SECRET: 'dummy' },
    });

    const { env, tools, cors } = JSON.parse((await api.ask(await api.newChat(), 'Hello')).text);
    expect([env.FROM_FILE, cors]).toEqual(['yes', null]);
    expect(
      ['LANGGRAPH_CLOUD_LICENSE_KEY', 'OTHER_SECRET', 'RETINUE_TURN_TOKEN'].filter((name) => name in env),
    ).toEqual([]);
    expect(tools).toContain('memory_write');
    expect(readdirSync(dir).sort()).toEqual(['.retinue', 'agents', 'graphs', 'node_modules', 'package.json']);

    expect(processesOf(dir).length).toBeGreaterThan(1);
    await kill('SIGKILL');
    await expect.poll(() => processesOf(dir)).toEqual([]);
  });

  test('a URL names a running server, whose graph may stop to ask something', async () => {
    const config = { node_version: '20', graphs: { asker: './graphs/graph.ts:graph' } };
    const dir = project(replying("text + ' ' + interrupt('Which colour?')"), {
      'langgraph.json': JSON.stringify(config),
    });
    const running = new ServerProcess({
      dir,
      env: bareEnvironment({ LANGGRAPH_CLI_NO_ANALYTICS: '1' }),
      launch: ({ host, port }) => ({
        command: CLI.path,
        args: ['dev', '--no-browser', '--no-reload', '-h', host, '-p', String(port)],
      }),
    });
    onTestFinished(() => running.stop());
    const url = await running.start();

    const { api } = await testServer({
      maxAttempts: 1,
      files: {
        'agents/helper.book': `Helper\nHARNESS langgraph ${url}/ asker`,
        'agents/lost.book': `Lost\nHARNESS langgraph ${url} nobody`,
      },
    });
    const chatId = await api.newChat();
    expect((await api.ask(chatId, 'Paint it')).text).toBe('Which colour?');
    expect((await api.ask(chatId, 'blue')).text).toBe('Paint it blue');

    const { error } = await api.ended(await api.send(await api.newChat('lost'), 'Hello'));
    expect(error).toMatchObject({ code: 'misconfigured', message: expect.stringContaining('"nobody"') });

    await running.stop();
    expect(await api.ended(await api.send(chatId, 'Again'))).toMatchObject({
      error: { code: 'unreachable' },
    });
  });

  describeWith('in the sandbox', bubblewrap, () => {
    test('it reaches a port of this machine once the book names it', async () => {
      const port = await listen(createServer((_, response) => response.end('Reached')));
      const dir = project(replying("fetch(text).then((answer) => answer.text(), () => 'Closed')"));
      const { api, write } = await testServer({ dir, sandbox: 'on' });
      const visit = async () => (await api.ask(await api.newChat(), `http://127.0.0.1:${port}`)).text;
      expect(await visit()).toBe('Closed');

      await write({ 'agents/helper.book': `${BOOK}NETWORK localhost:${port}\n` });
      expect(await visit()).toBe('Reached');
    });

    test("it runs, finds its skill, and cannot read the project's secrets", async () => {
      const skill = 'retinue.instructions.match(/Writes invoices. [(](.*)[)]/)[1]';
      const dir = project(replying(`[...text.split(" "), ${skill}].filter(existsSync)`), {
        '.env': 'SECRET=dummy',
        'agents/helper.book': `${BOOK}USE SKILLS ../skills\n`,
        'skills/invoice/SKILL.md': '---\ndescription: Writes invoices.\n---\nRound to cents.',
      });
      const { api, workspace } = await testServer({ dir, sandbox: 'on' });
      const secrets = ['.env', '.retinue/server.json', 'agents/helper.book'].map((path) => join(dir, path));
      expect(secrets.every((path) => existsSync(path) && readFileSync(path).length > 0)).toBe(true);

      expect((await api.ask(await api.newChat(), [...secrets, workspace()].join(' '))).text).toBe(
        `${workspace()},${join(dir, 'skills/invoice/SKILL.md')}`,
      );
    });
  });
});
