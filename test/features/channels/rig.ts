import { expect, onTestFinished } from 'vitest';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { addPerson } from '../../support/people.ts';
import { type Setup, testServer } from '../../support/server.ts';
import { startTelegram } from '../../support/telegram.ts';

/** Accounts at Telegram, and a group there. */
export const [ADMIN, DANA, STRANGER, GROUP] = [11, 22, 99, -500];

/** Polls while the clock runs quickly, since a breath, a draft and a retry each wait for it. */
export function hurried(clock: ManualClock, stepMs: number, mayRun = async () => true) {
  return <Value>(read: () => Value) =>
    expect.poll(
      async () => {
        if (await mayRun()) clock.advance(stepMs);
        return read();
      },
      { interval: 10 },
    );
}

/** Helper on a mock Telegram, with the admin paired. By default its model echoes. */
export async function onTelegram({ lines = '', ...setup }: Setup & { lines?: string } = {}) {
  const clock = new ManualClock();
  const telegram = await startTelegram(clock.now);
  onTestFinished(telegram.close);

  const bot = telegram.newBot();
  const files = {
    '.env': `BOT_TOKEN=${bot.token}\n`,
    'agents/helper.book': `Helper\n\nCHANNEL telegram $BOT_TOKEN api=${telegram.url}\n${lines}`,
    ...setup.files,
  };
  const server = await testServer({ clock, script: (request) => `Echo: ${typed(request)}`, ...setup, files });

  // Leases must not lapse while PostgreSQL is merely slow.
  const stepMs = setup.database ? 50 : 250;
  const running = () =>
    server.core.db.sql.selectFrom('turns').select('id').where('state', '=', 'running').execute();
  const soon = hurried(clock, stepMs);
  // The clock stands still while a turn runs, so that no reply happens to be drafted.
  const betweenTurns = hurried(clock, stepMs, async () => (await running()).length === 0);

  /** Writes, and returns the next text that the bot sends there. */
  async function say(personId: number, content: string | object, chatId = personId) {
    const seen = bot.textsTo(chatId).length;
    bot.write(personId, content, chatId);
    await betweenTurns(() => bot.textsTo(chatId).length).toBeGreaterThan(seen);
    await settled();
    return bot.textsTo(chatId)[seen];
  }

  /** Waits until all that was written is stored, answered and delivered. */
  async function settled() {
    const { sql } = server.core.db;
    await betweenTurns(async () => [
      ...(bot.isConfirming ? bot.updates : []),
      ...(await sql.selectFrom('arrivals').select('key').where('outcome', '=', 'waiting').execute()),
      ...(await running()),
      ...(await sql.selectFrom('deliveries').select('id').where('nextAt', 'is not', null).execute()),
    ]).toEqual([]);
  }

  async function pairMember(name = 'dana', personId = DANA) {
    const api = await addPerson(server.api, name);
    await say(personId, (await api.post('me/pairing-codes')).code);
    return api;
  }

  await say(ADMIN, `/start ${(await server.api.post('me/pairing-codes')).code}`);
  return Object.assign(server, { clock, telegram, bot, soon, say, settled, pairMember });
}
