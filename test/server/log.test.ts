import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../src/base/clock.ts';
import { Redactor } from '../../src/base/redactor.ts';
import { Logs } from '../../src/server/log.ts';
import { ManualClock } from '../support/clock.ts';
import { scratch } from '../support/scratch.ts';

function setUp(env: Record<string, string> = {}) {
  const [dir, clock, texts] = [scratch(), new ManualClock(), [] as string[]];
  const redactor = new Redactor();
  redactor.study(env);
  const logs = new Logs({
    dir,
    clock,
    isVerbose: false,
    redactor,
    onLine: ({ text }) => texts.push(text),
  });
  return {
    dir,
    clock,
    logs,
    texts,
    log: logs.logger('server'),
    read: () => readFileSync(join(dir, 'server.log'), 'utf8'),
  };
}

test('each entry is timestamped, and no text can pass for another or reach the terminal as an escape', () => {
  const { log, read } = setUp();
  log.debug('left out');
  log.info('one\n2027-01-04T08:00:00.000Z error \x1b[2Jforged');

  expect(read()).toBe('2027-01-04T08:00:00.000Z info  one\n    2027-01-04T08:00:00.000Z error forged\n');
});

test('a repeated error is logged once, then as counts, and in full again after a quiet minute', () => {
  const { log, logs, clock, texts } = setUp();
  const fail = (times: number) =>
    Array.from({ length: times }, () => log.error('No database', new Error('refused')));

  fail(1000);
  clock.advance(MINUTE_MS);
  clock.advance(MINUTE_MS);
  fail(3);
  logs.close();
  expect(texts).toEqual(
    ['', ' (999 more times)', '', ' (2 more times)'].map((end) => `No database: refused${end}`),
  );
});

test('secrets are left out, whether known by their variable or by their shape', () => {
  const { log, read } = setUp({
    SLACK_WEBHOOK_URL: 'https://hooks.example/T0/B0',
    MY_TOKEN: 'hunter2hunter2',
    HOME: '/home/dana',
  });
  log.warn(
    `https://hooks.example/T0/B0 hunter2hunter2 rtn_${'a'.repeat(43)} sk-${'b'.repeat(20)}`,
    new Error('Bearer abcdefgh'),
  );
  log.info('postgres://app:swordfish@db/app /home/dana');

  expect(read()).toContain('[secret] [secret] [secret] [secret]: Bearer [secret]\n');
  expect(read()).toContain('postgres://app:[secret]@db/app /home/dana');
});

test('a log is rotated, so two files are all there ever is', () => {
  const { log, dir, read } = setUp();
  for (let index = 0; index < 1500; index++) log.info(`${index} ${'x'.repeat(9000)}`);

  expect(readdirSync(dir).sort()).toEqual(['server.log', 'server.log.1']);
  expect(statSync(join(dir, 'server.log.1')).size).toBeLessThan(5.1 * 2 ** 20);
  expect(read()).toContain('info  1499 ');
});

test('a log that cannot be written still reaches the terminal', () => {
  const { log, dir, texts } = setUp();
  rmSync(dir, { recursive: true });
  log.error('Still heard');
  expect(texts).toEqual(['Still heard']);
});
