import { once } from 'node:events';
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HELPER, testServer } from '../support/server.ts';

const GOOD = 'sk-the-good-key';
const NONE = { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' };
const COMPATIBLE = 'Ollama, vLLM or another compatible server';

/** The lists of models of three vendors, each with its own header and its own refusal. */
async function vendors() {
  const server = createServer(({ url, headers }, response) => {
    const routes: Partial<Record<string, [key: unknown, status: number, message: string]>> = {
      '/anthropic/v1/models': [
        headers['anthropic-version'] && headers['x-api-key'],
        401,
        'invalid x-api-key',
      ],
      '/gemini/models': [headers['x-goog-api-key'], 400, 'API key not valid. Please pass a valid API key.'],
      '/openai/models': [headers.authorization?.replace('Bearer ', ''), 401, 'Incorrect API key provided'],
    };
    const [key, status, message] = routes[url ?? ''] ?? [null, 404, 'Not found'];
    response
      .writeHead(key === GOOD ? 200 : status)
      .end(JSON.stringify(key === GOOD ? { data: [] } : { error: { message } }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('a key is saved only once its provider accepts it, in a file that others cannot read', async () => {
  const url = await vendors();
  const { api, dir, logs } = await testServer({
    files: { ...HELPER, '.env': '# Mine\n' },
    harness: undefined,
    model: undefined,
    env: { ...NONE, ANTHROPIC_BASE_URL: `${url}/anthropic`, GEMINI_BASE_URL: `${url}/gemini` },
  });
  const path = join(dir, '.env');
  chmodSync(path, 0o644);
  const refusalOf = (label: string, values: object) =>
    api.call('POST', 'providers', { label, values }).then(({ body }) => body?.error?.message);

  for (const [label, name, others] of [
    ['A Gemini API key', 'GEMINI_API_KEY', {}],
    ['An Anthropic API key', 'ANTHROPIC_API_KEY', {}],
    [COMPATIBLE, 'OPENAI_API_KEY', { OPENAI_BASE_URL: `${url}/openai` }],
  ] as const) {
    const before = readFileSync(path, 'utf8');
    expect(await refusalOf(label, { ...others, [name]: 'sk-a-bad-key' })).toMatch(
      /refused this key.*Nothing was saved/,
    );
    expect(await refusalOf(label, { ...others, [name]: 'a\nPATH=/tmp' })).toContain('Give only the value');
    expect(readFileSync(path, 'utf8')).toBe(before);

    expect(await refusalOf(label, { ...others, [name]: GOOD, NODE_OPTIONS: '--inspect' })).toBeUndefined();
    expect(readFileSync(path, 'utf8')).toContain(`${name}=${GOOD}\n`);
    expect((await api.get('server')).holds).toEqual([]);
  }

  expect(await refusalOf(COMPATIBLE, { OPENAI_BASE_URL: `${url}/wrong` })).toContain('answered 404');
  expect(await refusalOf('A Gemini API key', { GEMINI_API_KEY: GOOD })).toContain('go before this key');
  expect(readFileSync(path, 'utf8')).toMatch(/^# Mine\n(\w+_(KEY|URL)=.*\n){4}$/);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(dir, '.gitignore'), 'utf8')).toContain('.env');
  expect(JSON.stringify(logs)).not.toContain(GOOD);
});

test("a key in the server's own environment is never sent to an address that is typed in", async () => {
  const { api } = await testServer({ env: { OPENAI_BASE_URL: '' } });
  const values = { OPENAI_BASE_URL: `${await vendors()}/openai` };

  const { body } = await api.call('POST', 'providers', { label: COMPATIBLE, values });
  expect(body.error.message).toContain('OPENAI_API_KEY is set in the environment');
});
