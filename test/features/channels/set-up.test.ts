import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectChannel } from '../../../src/cli/connect/channel.ts';
import type { Dialogue } from '../../../src/cli/connect/dialogue.ts';
import { loadLibrary } from '../../../src/core/agents/library.ts';
import { examineChannels } from '../../../src/ops/doctor/channels.ts';
import { resolveConfig } from '../../../src/server/config.ts';
import { scratch } from '../../support/scratch.ts';
import { startTelegram } from '../../support/telegram.ts';

async function read(lines: string) {
  const projectDir = scratch({
    'agents/a.book': `Parent\n\n${lines}\n`,
    'agents/b.book': 'Child\n\nFROM {Parent}\n',
  });
  return (await loadLibrary({ projectDir })).entries;
}

test('CHANNEL names a service and its variables, and is never inherited', async () => {
  const [parent, child] = await read(
    'CHANNEL Telegram $A api=http://localhost:8081/\nCHANNEL slack $B $C\nCHANNEL email $D $E\nNOTIFY @Dana Lee always',
  );

  expect(parent?.definition).toMatchObject({
    channels: [
      { service: 'telegram', variables: ['A'], api: 'http://localhost:8081' },
      { service: 'slack', variables: ['B', 'C'], api: null },
      { service: 'email', variables: ['D', 'E'], api: null },
    ],
    notify: [{ address: '@dana lee', always: true }],
  });
  expect(child?.definition?.channels).toEqual([]);
});

test.each([
  ['CHANNEL 123:hunter2', 'begins with telegram, slack or email'],
  ['CHANNEL telegram 123:hunter2', 'CHANNEL telegram $TELEGRAM_BOT_TOKEN'],
  ['CHANNEL slack $A', '$SLACK_BOT_TOKEN $SLACK_APP_TOKEN'],
  ['CHANNEL email $A $B api=http://localhost', '$IMAP_URL $SMTP_URL'],
  ['CHANNEL telegram $A api=https://me:hunter2@a.test', 'plain address'],
  ['CHANNEL telegram $A\nCHANNEL telegram $B', 'one CHANNEL for telegram'],
])('%j is an error that repeats no secret', async (lines, words) => {
  const [parent] = await read(lines);
  expect(parent?.diagnostics).toMatchObject([{ severity: 'error', message: expect.stringContaining(words) }]);
  expect(JSON.stringify(parent?.diagnostics)).not.toContain('hunter2');
});

test('connect saves a token only once Telegram has accepted it, and doctor tries it without a server', async () => {
  const telegram = await startTelegram();
  onTestFinished(telegram.close);
  const dir = scratch({
    '.env': '',
    'agents/a.book': `Helper\n\nCHANNEL telegram $TOKEN api=${telegram.url}\n`,
  });
  const config = () => resolveConfig({ dir, options: {}, env: {} });
  const definitions = (await loadLibrary({ projectDir: dir })).entries.flatMap(
    ({ definition }) => definition ?? [],
  );

  const told: string[] = [];
  const answering = (token: string): Dialogue => ({
    choose: async (_, choices) => choices[0]?.value as never,
    ask: async () => token,
    tell: (message) => void told.push(message),
    handOver: async () => false,
  });

  await expect(connectChannel(config(), answering('1:wrong'), 'telegram')).rejects.toThrow('refuses TOKEN');
  expect(await examineChannels(config(), definitions)).toMatchObject([
    { status: 'failed', message: expect.stringContaining('TOKEN is not set') },
  ]);

  const { token } = telegram.newBot();
  chmodSync(join(dir, '.env'), 0o644);
  await connectChannel(config(), answering(token), 'telegram');
  expect(readFileSync(join(dir, '.env'), 'utf8')).toBe(`TOKEN=${token}\n`);
  expect(statSync(join(dir, '.env')).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(dir, '.gitignore'), 'utf8')).toContain('.env');
  expect(told.join('\n')).toMatch(/BotFather[\s\S]*Helper is @helper_bot/);
  expect(await examineChannels(config(), definitions)).toMatchObject([{ status: 'ok' }]);
});
