import { expect, test } from 'vitest';
import { resolveConfig } from '../../src/server/config.ts';
import { mistypedVariables } from '../../src/server/options.ts';
import { scratch } from '../support/scratch.ts';

const configOf = (envFile: string | Uint8Array, env = {}, options = {}) =>
  resolveConfig({ dir: scratch({ '.env': envFile }), env, options });

test('a flag goes before the environment, and that before .env', () => {
  const file = 'RETINUE_PORT=1\nRETINUE_MAX_PARALLEL=1\nRETINUE_MAX_ATTEMPTS=1\nRETINUE_NO_UI=true';
  const config = configOf(
    file,
    { RETINUE_PORT: '2', RETINUE_MAX_PARALLEL: '2', RETINUE_MAX_ATTEMPTS: '' },
    { port: '3' },
  );

  expect(config).toMatchObject({ port: 3, maxParallel: 2, maxAttempts: 1, ui: false, host: '127.0.0.1' });
});

const CLEAN = 'RETINUE_PORT=8080\nOPENAI_API_KEY=klíč\n';

test.each([
  ['with a byte order mark', `\uFEFF${CLEAN}`],
  ['with CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['with CR', CLEAN.replaceAll('\n', '\r')],
  ['as UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ['with spaces of every kind', '\n\n\tRETINUE_PORT\u00A0= 8080  \nOPENAI_API_KEY = klíč\u00A0\n'],
  ['as a shell script', 'export RETINUE_PORT="8080" # ours\nexport OPENAI_API_KEY=\'klíč\''],
])('a .env saved %s reads like a clean one', (_, file) => {
  const config = configOf(file);
  expect([config.port, config.environment().OPENAI_API_KEY]).toEqual([8080, 'klíč']);
});

test.each([
  [
    { options: { thinkingLevel: 'huge' } },
    '--thinking-level must be one of low, medium, high, xhigh, max, not "huge"',
  ],
  [{ options: { port: '' } }, '--port must be a whole number'],
  [{ options: { timeZone: 'Prague' } }, '--time-zone must be a time zone'],
  [{ options: { harness: 'claud-code' } }, 'claude-code'],
  [{ options: { database: 'mysql://db/x' } }, 'not a mysql:// one'],
  [{ options: { publicUrl: 'example.com' } }, '--public-url must be an address'],
  [{ env: { RETINUE_MAX_PARALLEL: '0' } }, 'RETINUE_MAX_PARALLEL must be a whole number from 1'],
  [{ file: 'RETINUE_SANDBOX=yes' }, 'RETINUE_SANDBOX in .env must be one of auto, on, off'],
])('%j is refused, naming its source', ({ file = '', env, options }, message) => {
  expect(() => configOf(file, env, options)).toThrow(message);
});

test('a # inside a value in .env is part of it, and one after a space begins a comment', () => {
  const { A, B, C } = configOf('A=pass#word\nB=a#b # ours\nC=plain # ours').environment();
  expect([A, B, C]).toEqual(['pass#word', 'a#b', 'plain']);
});

test('a mistyped variable is named, and an unrelated one is left alone', () => {
  expect(mistypedVariables(['RETINUE_MAX_PARALEL', 'RETINUE_PORT', 'RETINUE_URL', 'RETINUE_RUN'])).toEqual([
    'RETINUE_MAX_PARALEL has no effect. Did you mean RETINUE_MAX_PARALLEL?',
  ]);
});
