// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are lines of a .env file
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { resolveConfig } from '../../src/server/config.ts';
import { envWarnings } from '../../src/server/env-advice.ts';
import { ManualClock } from '../support/clock.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { HELPER, testServer } from '../support/server.ts';

const configOf = (file: string, options = {}) =>
  resolveConfig({ dir: scratch({ '.env': file }), env: { OUTER: 'out$ide', _: '/bin/node' }, options });

test.each([
  ['${OUTER}', 'out$ide'],
  ['$OUTER', 'out$ide'],
  ['"Bearer $LATER" # ours', 'Bearer later'],
  ['$LATER$LATER/x${LATER}y', 'laterlater/xlatery'],
  ['${LATER}#1', 'later#1'],
  ['${NONE:-a b}', 'a b'],
  ['${NONE:-${LATER}}', 'later'],
  ['${LATER:-$NONE}', 'later'],
  ["'${OUTER} $LATER'", '${OUTER} $LATER'],
  ['\\$OUTER', '$OUTER'],
  ['pa$word', 'pa$word'],
  ['pa$$LATER', 'pa$$LATER'],
  ['$2b$10$abc!$_$', '$2b$10$abc!$_$'],
])('A=%s in .env is %s', (written, value) => {
  const { environment, variables } = configOf(`A=${written}\nLATER=later`);
  expect([environment().A, envWarnings(variables)]).toEqual([value, []]);
});

test.each([
  ['A=sk-${NONE}', undefined, 'refers to NONE, which is not set'],
  ['A=$NONE', undefined, 'refers to NONE, which is not set'],
  ['A=${B}\nB=${A}', undefined, 'which is not set'],
  ['A=x-$NONE', 'x-$NONE', 'NONE is not set'],
  ['A=pa$OUTER', 'pa$OUTER', 'write ${OUTER}'],
  ['A=$ecret', '$ecret', 'single quotes'],
  ['A=${OUTER%x}', '${OUTER%x}', 'used as typed'],
])('%j gives %s and a warning', (file, value, warning) => {
  const { environment, variables } = configOf(file);
  expect(environment().A).toBe(value);
  expect(envWarnings(variables).join()).toContain(warning);
  expect(envWarnings(variables).join()).not.toContain('ecret');
});

test('a setting or an address with a hole in it does not fall back to the default', () => {
  expect(() => configOf('RETINUE_DATABASE=${DB}')).toThrow('RETINUE_DATABASE in .env refers to DB');
  expect(configOf('RETINUE_PORT=${NONE}', { port: 1 }).port).toBe(1);
  expect(configOf('OPENAI_BASE_URL=${NONE}').environment().OPENAI_BASE_URL).toBe('${NONE}');
});

test.for(['utf16le', 'latin1'] as const)(
  'a .env that turns unreadable by a line in %s keeps its values, and the log and doctor say so',
  async (encoding) => {
    const { api, dir, logs, core } = await testServer({ files: { ...HELPER, '.env': 'A=1\n' } });
    const findings = async () => JSON.stringify((await api.get('doctor')).items);

    appendFileSync(join(dir, '.env'), Buffer.from('B=café\n', encoding));
    expect(await findings()).toMatch(/\.env cannot be read.*Save it as UTF-8/);
    await expect.poll(() => logs.filter(({ text }) => text.includes('.env cannot be read'))).toHaveLength(1);
    expect(core.config.environment().A).toBe('1');

    writeFiles(dir, { '.env': 'A=2\n' });
    expect(await findings()).not.toContain('cannot be read');
  },
);

/** A server whose model takes only the key "right", and whose clock stands still, so that no hold runs out. */
async function heldServer(file: string, shellKey: string) {
  const model = createServer(({ headers }, response) => {
    if (headers.authorization !== 'Bearer right') return void response.writeHead(401).end('{"error":"No"}');
    const chunk = { choices: [{ index: 0, delta: { content: 'OK' }, finish_reason: 'stop' }] };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  }).listen(0, '127.0.0.1');
  await once(model, 'listening');
  onTestFinished(() => void model.close().closeAllConnections());

  const OPENAI_BASE_URL = `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`;
  const server = await testServer({
    files: { ...HELPER, '.env': file },
    env: { OPENAI_BASE_URL, OPENAI_API_KEY: shellKey },
    clock: new ManualClock(),
  });
  const chatId = await server.api.newChat();
  const turnId = await server.api.send(chatId, 'Hello');
  await server.api.until(turnId, { waitingFor: { kind: 'hold' } });

  const { items } = await server.api.get('doctor');
  const told: string[] = [
    (await server.api.get('server')).holds[0].message,
    (await server.api.texts(chatId, 'notice'))[0],
    items.find(({ name }: { name: string }) => name === 'Hold').message,
  ];
  return { server, turnId, told, findings: items, OPENAI_BASE_URL };
}

test('a stale key in the shell is named as the one that won, and following the advice works', async () => {
  const { server, turnId, told, findings, OPENAI_BASE_URL } = await heldServer(
    'OPENAI_API_KEY=right',
    'stale',
  );
  const advice = /goes before the different value in \.env.*"unset OPENAI_API_KEY"/;
  for (const text of told) expect(text).toMatch(advice);
  expect(findings).toContainEqual({
    name: '.env',
    status: 'warning',
    message: expect.stringMatching(advice),
  });

  await server.stop();
  const env = { OPENAI_BASE_URL, OPENAI_API_KEY: '' };
  const again = await testServer({ dir: server.dir, env, clock: new ManualClock() });
  await again.api.until(turnId, { state: 'answered' });
});

test('a key that is only in the shell is not blamed on .env', async () => {
  const { told } = await heldServer('', 'stale');
  for (const text of told) expect(text).toContain('OPENAI_API_KEY comes from the environment');
});

test.for([
  ['OPENAI_API_KEY=wrong', 'OPENAI_API_KEY comes from .env'],
  ['OPENAI_API_KEY=${ROUTER_KEY}', 'refers to ROUTER_KEY, which is not set'],
] as const)('with %s the hold says why, and a correction lifts it', async ([file, advice]) => {
  const { server, turnId, told } = await heldServer(file, '');
  for (const text of told) expect(text).toContain(advice);

  writeFiles(server.dir, { '.env': 'ROUTER_KEY=right\nOPENAI_API_KEY=${ROUTER_KEY}' });
  await server.api.until(turnId, { state: 'answered' });
});
