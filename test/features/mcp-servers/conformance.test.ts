import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../../src/base/package.ts';
import { callTool, type Script } from '../../support/model.ts';
import { bareEnvironment, scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { consent, serverNamed, visit } from './issuer.ts';
import { listen } from './support.ts';

const SUITE = packagePath('node_modules/@modelcontextprotocol/conformance/dist/index.js');
const here = (file: string) => join(import.meta.dirname, file);

/** It needs a company's single sign-on, which Retinue lacks. */
const UNSUPPORTED = 'auth/cross-app-access-complete-flow';
/** These offer no tool, or must not be got into. */
const WITHOUT_CALL = ['initialize', 'auth/scope-retry-limit', 'auth/resource-mismatch'];
/** It allows 200 ms of delay, which a busy machine exceeds. */
const TIMED_CHECK = 'client-sse-retry-timing';

interface Scenario {
  name: string;
  serverUrl: string;
  client_id?: string;
  client_secret?: string;
  private_key_pem?: string;
}

const callingItsTool: Script = ({ body, toolResults }) => {
  const name = /"(suite_[\w-]+)"/.exec(JSON.stringify(body.tools))?.[1];
  return toolResults[0] ?? (name ? callTool(name, { a: 2, b: 3 }) : 'There is no tool.');
};

/** Writes the book that a user would, and signs in whenever Settings says that it is needed. Gives the last calls. */
async function play({ name, serverUrl, client_id, client_secret, private_key_pem }: Scenario) {
  const options = [
    client_id && `client-id=${client_id} client-secret=$SECRET`,
    name.includes('client-credentials') && 'grant=client_credentials',
    name === 'auth/basic-cimd' && 'client-id=https://conformance-test.local/client-metadata.json',
  ];
  const { api, stop } = await testServer({
    files: {
      'agents/helper.book': `Helper\nPERMISSIONS full\nUSE MCP ${serverUrl} name=suite ${options.filter(Boolean).join(' ')}`,
    },
    env: { SECRET: client_secret ?? private_key_pem ?? '' },
    script: callingItsTool,
  });
  const chat = await api.newChat();
  let reply = await api.ask(chat, 'Use the tool.');

  // The one that never gives in would have a person sign in for ever, so this one gives up after the second time.
  for (let left = name === 'auth/scope-retry-limit' ? 2 : 3; left > 0; left--) {
    const { id, needsSignIn } = await serverNamed(api, 'suite');
    const url = needsSignIn && (await api.call('POST', `mcp-servers/${id}/login`)).body.url;
    if (!url) break;

    await visit(await consent(url));
    reply = await api.ask(chat, 'Use the tool.');
  }
  await stop();
  return reply.toolCalls.map(({ state }: { state: string }) => state);
}

test("the client scenarios of MCP's conformance suite pass through an agent", {
  timeout: 300_000,
}, async () => {
  const calls: Record<string, unknown> = {};
  const limit = pLimit(3);
  const playUrl = await listen(async (request, response) => {
    const scenario = (await json(request)) as Scenario;
    if (scenario.name !== UNSUPPORTED) calls[scenario.name] = await limit(() => play(scenario).catch(String));
    response.end();
  });

  const results = scratch();
  const client = `${process.execPath} ${here('conformance-client.mjs')} ${playUrl}`;
  const flags = ['--suite', 'all', '--command', client, '--timeout', '280000', '--output-dir', results];
  const suite = spawn(process.execPath, ['--import', here('glob-sync.mjs'), SUITE, 'client', ...flags], {
    env: bareEnvironment(),
    stdio: 'ignore',
  });
  onTestFinished(() => void suite.kill());
  await once(suite, 'exit');

  const reports = (await readdir(results, { recursive: true })).filter(
    (path) => path.endsWith('checks.json') && !path.startsWith(UNSUPPORTED),
  );
  expect(reports).toHaveLength(25);
  for (const path of reports) {
    const checks: { id: string; status: string }[] = JSON.parse(readFileSync(join(results, path), 'utf8'));
    const judged = checks.filter(({ id, status }) => status !== 'INFO' && id !== TIMED_CHECK);
    expect.soft(judged, dirname(path)).not.toEqual([]);
    expect
      .soft(
        judged.filter(({ status }) => status !== 'SUCCESS'),
        dirname(path),
      )
      .toEqual([]);
  }

  const expected = Object.keys(calls).map((name) => [name, WITHOUT_CALL.includes(name) ? [] : ['done']]);
  expect(calls).toEqual(Object.fromEntries(expected));
});
