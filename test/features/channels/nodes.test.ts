import { expect, onTestFinished, test } from 'vitest';
import { isoTime } from '../../../src/base/clock.ts';
import { runCli, spawnServer } from '../../support/cli.ts';
import { typed } from '../../support/cue.ts';
import { describeOnPostgres } from '../../support/databases.ts';
import { callTool, mockModel } from '../../support/model.ts';
import { scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { startTelegram } from '../../support/telegram.ts';
import { ADMIN, GROUP, onTelegram } from './rig.ts';

test('a reminder that was asked for on Telegram arrives there once, across kill -9', async () => {
  const telegram = await startTelegram();
  onTestFinished(telegram.close);
  const bot = telegram.newBot();
  const dir = scratch({
    '.env': `BOT_TOKEN=${bot.token}\n`,
    'agents/helper.book': `Helper\n\nHARNESS api model=mock\nCHANNEL telegram $BOT_TOKEN api=${telegram.url}\n`,
  });

  // The first server must never answer the wake-up, however slow this machine is.
  const model = await mockModel((request) => {
    if (typed(request).includes('Stretch')) return new Promise(() => {});
    const startsAt = isoTime(Date.now() + 1500);
    return request.toolResults[0] ? 'I will.' : callTool('plan_set', { message: 'Stretch', startsAt });
  });
  const where = { dir, env: model.env };
  const first = await spawnServer(where);

  bot.write(ADMIN, `/start ${(await runCli(['pair'], where)).stdout.trim()}`);
  bot.write(ADMIN, 'Remind me in a minute');
  await expect.poll(() => bot.textsTo(ADMIN)).toContain('I will.');
  // Its answer comes after that reply was recorded as sent.
  bot.write(ADMIN, '/status');
  bot.mishap = (method) => (method === 'sendMessage' ? 'unanswered' : undefined);
  await expect.poll(() => bot.textsTo(ADMIN)).toHaveLength(3);
  await first.kill('SIGKILL');

  bot.mishap = () => undefined;
  model.script = () => 'Time to stretch.';
  await spawnServer(where);
  await expect.poll(() => bot.textsTo(ADMIN)).toContain('Time to stretch.');
  bot.write(ADMIN, '/stop');
  await expect.poll(() => bot.textsTo(ADMIN).at(-1)).toBe('There is nothing to stop.');

  // The send that the crash cut off is the one that is repeated.
  const status = expect.stringContaining('You are admin');
  expect(bot.textsTo(ADMIN).slice(1, -1)).toEqual(['I will.', status, status, 'Time to stretch.']);
  expect((await runCli(['pairings'], where)).stdout).toMatch(/admin +Telegram +Person 11/);
});

describeOnPostgres('Channels on two servers', (postgres) => {
  test('one listens, and the other takes over when it stops', async () => {
    const database = await postgres().createDatabase();
    const first = await onTelegram({ database });
    const { bot, clock, dir, say, soon } = first;
    const second = await testServer({ dir, database, clock, script: first.model.script });

    expect(await say(ADMIN, 'One')).toBe('Echo: One');
    expect(await say(ADMIN, '@helper_bot all', GROUP)).toBe('Echo: all');
    expect((await second.api.get('channels')).items).toMatchObject([{ state: 'connected' }]);

    await first.stop();
    bot.write(ADMIN, 'Two');
    await soon(() => bot.textsTo(ADMIN).slice(1)).toEqual(['Echo: One', 'Echo: Two']);
    expect(bot.conflicts).toBe(0);
  });
});
