import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../../src/base/package.ts';
import { freePort } from '../../support/port.ts';
import { bareEnvironment } from '../../support/scratch.ts';
import { agentWith } from './support.ts';

const PROGRAM = packagePath('node_modules/@modelcontextprotocol/server-everything/dist/index.js');

async function serve(transport: string, port: number) {
  const env = bareEnvironment({ PORT: String(port) });
  const child = spawn(process.execPath, [PROGRAM, transport], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(stop);

  let printed = '';
  child.stderr.on('data', (text) => {
    printed += text;
  });
  await expect.poll(() => printed).toContain(`on port ${port}`);
  return stop;
}

/** Each of its tools, with an input and a part of the result. */
const CALLS: Record<string, [object, RegExp]> = {
  echo: [{ message: 'tea' }, /Echo: tea/],
  'get-annotated-message': [
    { messageType: 'success', includeImage: true },
    /successfully\n\[Image 1, image\/png\]/,
  ],
  'get-env': [{}, /"PATH"/],
  'get-resource-links': [{ count: 2 }, /demo:\/\/resource\/dynamic/],
  'get-resource-reference': [{}, /This is a plaintext resource/],
  'get-structured-content': [{ location: 'Chicago' }, /^\{"temperature":36[^}]*\}$/],
  'get-sum': [{ a: 2, b: 3 }, /is 5/],
  'get-tiny-image': [{}, /\[Image 1, image\/png\]/],
  'gzip-file-as-resource': [{ name: 'a.gz', data: 'data:text/plain,tea' }, /a\.gz/],
  'toggle-simulated-logging': [{}, /Started/],
  'toggle-subscriber-updates': [{}, /Started/],
  'trigger-long-running-operation': [{ duration: 0.1, steps: 2 }, /completed/],
  // Its form needs a name, which nobody is there to type.
  'trigger-elicitation-request': [{}, /declined/],
  'simulate-research-query': [{ topic: 'tea' }, /Research Report: tea/],
};

test('every tool of the reference server works through an agent, as a program', async () => {
  const agent = await agentWith(`USE MCP node ${PROGRAM} stdio name=all`);

  for (const [tool, [input, result]] of Object.entries(CALLS)) {
    expect(await agent.say(`call all_${tool} ${JSON.stringify(input)}`), tool).toMatch(result);
  }
  expect(
    agent
      .offered('all_')
      .map(({ name }) => name.slice(4))
      .sort(),
  ).toEqual(Object.keys(CALLS).sort());
  expect(await agent.say('call all_get-sum {"a":"two"}')).toMatch(/validation error/i);
  expect(agent.model.requests.at(-1)?.system).toContain('From the MCP server "all"');
  expect(await agent.notices()).toEqual([]);
});

test.each([
  ['streamableHttp', 'mcp'],
  ['sse', 'sse'],
])('over %s, it works, and goes on working after a restart', async (transport, path) => {
  const port = await freePort();
  const stop = await serve(transport, port);
  const agent = await agentWith(`USE MCP http://127.0.0.1:${port}/${path} name=all`);
  expect(await agent.say('call all_echo {"message":"tea"}')).toBe('Echo: tea');

  const { script } = agent.model;
  agent.model.script = async (request) => {
    agent.model.script = script;
    await stop();
    await serve(transport, port);
    return script(request);
  };
  expect(await agent.say('call all_get-sum {"a":2,"b":3}')).toContain('is 5');
  expect(await agent.notices()).toEqual([]);
});
