import { MINUTE_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { answerApproval } from './approvals.ts';
import { hasArrived, lockBot, record, strangersSince } from './arrivals.ts';
import type { Incoming } from './channel.ts';
import { keepHeading } from './headings.ts';
import { tell } from './letters.ts';
import { codeIn, pair, personAt, redeemCode, setHome } from './pairings.ts';
import type { Answerer } from './prompts.ts';
import { pickChoice } from './questions.ts';
import { placeOf, type Station } from './station.ts';

/** What buttons can be about, by the first word of their values. */
const ANSWERERS = new Map<string, Answerer>([
  ['approval', answerApproval],
  ['question', pickChoice],
]);

const WINDOW_MS = 15 * MINUTE_MS;
const MAX_WRONG_CODES = 5;
/** In a window, for all strangers together. No crowd can spend the bot's rate or fill the disk, or lock anyone out. */
const MAX_ANSWERED = 30;
const MAX_RECORDED = 1000;

const HOW_TO_PAIR =
  'This bot answers only people who are paired with it. Get a code in Retinue, under Settings, Channels, and send it here.';
const WRONG_CODE = 'That code is wrong, used or more than an hour old. Get a new one, and send it here.';
const LAST_WRONG_CODE = 'There were too many wrong codes. Wait 15 minutes, and then send a new one.';
const CODE_IN_GROUP =
  'Others could read that code, so it is now void. Get a new one, and send it to me in private.';

/** Stores a message once, however often it comes. Only a paired person's is kept to be answered. */
export async function accept(tx: Tx, station: Station, message: Incoming): Promise<void> {
  const { botId, service } = station;
  const { account, audience } = message;

  await lockBot(tx, botId);
  if (await hasArrived(tx, botId, message.key)) return;

  const code = codeIn(message);
  const person = message.isUnproven ? undefined : await personAt(tx, service, account.id);
  if (!person || code) {
    const recent = await strangersSince(tx, botId, tx.now - WINDOW_MS);
    const own = recent.filter(({ accountId }) => accountId === account.id);
    const wrongCodes = own.filter(({ outcome }) => outcome === 'wrong-code').length;
    if (code && wrongCodes < MAX_WRONG_CODES && (await pairBy(tx, station, message, code))) return;

    // What a paired person writes may only look like a code.
    if (!person || message.command === 'start') {
      const isNews = code ? wrongCodes < MAX_WRONG_CODES : own.length === 0;
      if (!isNews || audience.kind === 'group' || recent.length >= MAX_RECORDED) return;

      await record(tx, botId, message, code ? 'wrong-code' : 'stranger');
      if (!station.bot.answersStrangers || recent.length >= MAX_ANSWERED) return;

      const wrong = wrongCodes + 1 < MAX_WRONG_CODES ? WRONG_CODE : LAST_WRONG_CODE;
      return tell(tx, placeOf(station, message), code ? wrong : HOW_TO_PAIR);
    }
  }

  if (audience.kind === 'direct') await setHome(tx, person.pairing.id, botId, audience.home);
  await keepHeading(tx, person.pairing.id, botId, message);
  await record(tx, botId, message, 'waiting');
}

/** Says whether the code was good. */
async function pairBy(tx: Tx, station: Station, message: Incoming, code: string): Promise<boolean> {
  const { account, audience } = message;
  const user = await redeemCode(tx, code);
  if (!user) return false;

  await record(tx, station.botId, message, 'taken');

  // Otherwise one's own code, sent in another's name, would take their account away.
  const holder =
    message.isUnproven && audience.kind === 'direct' && (await personAt(tx, station.service, account.id));
  if (holder && holder.user.id !== user.id) return true;

  if (audience.kind === 'direct') {
    const { id } = await pair(tx, station.service, account, user);
    await setHome(tx, id, station.botId, audience.home);
    await keepHeading(tx, id, station.botId, message);
  }

  const welcome = `You are paired as ${user.name}. Write a message to begin.`;
  await tell(tx, placeOf(station, message), audience.kind === 'direct' ? welcome : CODE_IN_GROUP);
  return true;
}

/** A button proves nothing by itself: what counts is who pressed it. */
export async function press({ core, service }: Station, accountId: string, value: string): Promise<string> {
  const [kind = '', id = '', choice = ''] = /^[\w:-]+$/.test(value) ? value.split(':') : [];

  try {
    return await core.db.write(async (tx) => {
      const person = await personAt(tx, service, accountId);
      if (!person) return 'Only a paired person can answer this.';
      return (await ANSWERERS.get(kind)?.(tx, core, person.user, id, choice)) ?? 'This button is not known.';
    });
  } catch (error) {
    if (error instanceof Fault) return error.message;
    throw error;
  }
}
