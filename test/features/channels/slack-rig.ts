import { onTestFinished } from 'vitest';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { testServer } from '../../support/server.ts';
import { startSlack } from '../../support/slack.ts';
import { hurried } from './rig.ts';

/** Accounts at Slack, and the admin's direct messages. */
export const [ADMIN, DANA, STRANGER, HOME] = ['U11', 'U22', 'U99', 'DU11'];

/** Helper on a mock Slack, with the admin paired. By default its model echoes. */
export async function onSlack(lines = '') {
  const clock = new ManualClock();
  const slack = await startSlack(clock.now);
  onTestFinished(slack.close);

  const files = {
    '.env': `BOT=${slack.botToken}\nAPP=${slack.appToken}\n`,
    'agents/helper.book': `Helper\n\nCHANNEL slack $BOT $APP api=${slack.url}\n${lines}`,
  };
  const server = await testServer({ clock, script: (request) => `Echo: ${typed(request)}`, files });

  const running = () =>
    server.core.db.sql.selectFrom('turns').select('id').where('state', '=', 'running').execute();
  const soon = hurried(clock, 250);
  // So that no breath is cut in two, and no reply happens to be drafted.
  const whenIdle = hurried(
    clock,
    250,
    async () => slack.sockets.unacknowledged.size + (await running()).length === 0,
  );

  /** Waits until all that was written is acknowledged, answered and delivered. */
  async function settled() {
    const { sql } = server.core.db;
    await whenIdle(async () => [
      ...slack.sockets.unacknowledged.values(),
      ...(await sql.selectFrom('arrivals').select('key').where('outcome', '=', 'waiting').execute()),
      ...(await sql.selectFrom('turns').select('id').where('endedAt', 'is', null).execute()),
      ...(await sql.selectFrom('deliveries').select('id').where('nextAt', 'is not', null).execute()),
    ]).toEqual([]);
  }

  /** Writes, and returns the texts that the bot then sends. */
  async function say(...message: Parameters<typeof slack.write>) {
    const seen = slack.sent.length;
    slack.write(...message);
    await settled();
    return slack.sent.slice(seen).flatMap(({ text }) => text || []);
  }

  const state = async () => (await server.api.get('channels')).items[0];

  await say(ADMIN, `\`${(await server.api.post('me/pairing-codes')).code}\``);
  return Object.assign(server, { clock, slack, soon, say, settled, state });
}
