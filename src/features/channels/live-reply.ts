import { SECOND_MS, sleep } from '../../base/clock.ts';
import { findChat } from '../../core/chats/chats.ts';
import { ChatFeed } from '../../core/chats/feed.ts';
import { isAwaiting } from '../../core/outbox/outbox.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Binding } from './bindings.ts';
import { ChannelError } from './channel.ts';
import { beginDraft, DRAFT_TIMEOUT_MS, type Draft, saveDraft } from './drafts.ts';
import { addressOf } from './letters.ts';
import type { Station } from './station.ts';
import { within } from './within.ts';

const TYPING_EVERY_MS = 4 * SECOND_MS;

/** Shows a running turn at its place until `ended` aborts. None of it is promised, so a failure is passed over. */
export async function showWriting(
  station: Station,
  turn: Turn,
  at: Binding,
  ended: AbortSignal,
): Promise<void> {
  const passOver = (error: unknown): void =>
    station.core.log.warn('A reply could not be shown as it grew', error);

  await Promise.all([
    keepTyping(station, at, ended).catch(passOver),
    keepDrafting(station, turn, at, ended).catch(passOver),
  ]);
}

async function keepTyping({ core, bot }: Station, { place }: Binding, ended: AbortSignal): Promise<void> {
  const show = async (signal: AbortSignal): Promise<void> => bot.showTyping?.(place, signal);

  while (bot.showTyping && !ended.aborted) {
    const askedMs = await within(TYPING_EVERY_MS, ended, show).then(() => 0, waitAskedBy);
    await sleep(core.clock, Math.max(TYPING_EVERY_MS, askedMs), ended);
  }
}

async function keepDrafting(station: Station, turn: Turn, at: Binding, ended: AbortSignal): Promise<void> {
  const { core, bot } = station;
  const everyMs = bot.draftEveryMs?.(at.place);
  const chat = everyMs && (await findChat(core.db, turn.chatId));
  if (!chat) return;

  let text = '';
  const feed = new ChatFeed(core, chat.id, chat.lastEventId, {
    delta(delta) {
      if (delta.turnId === turn.id && delta.type === 'delta') text = text.slice(0, delta.offset) + delta.text;
    },
    event() {},
    reset() {},
  });

  try {
    let [shown, askedMs] = ['', 0];
    await sleep(core.clock, everyMs, ended);

    while (!ended.aborted) {
      const [part] = text.trim() ? bot.compose({ id: turn.id, title: '', text, files: [], buttons: [] }) : [];
      const next = JSON.stringify(part);

      // A draft must not overtake what the outbox still has for the place.
      if (part && next !== shown && !(await isAwaiting(core.db, addressOf(at)))) {
        askedMs = await writeDraft(station, turn.id, at, part).then(() => 0, waitAskedBy);
        if (askedMs === 0) shown = next;
      }
      await sleep(core.clock, Math.max(everyMs, askedMs), ended);
    }
  } finally {
    await feed.stop();
  }
}

/** The end of the turn does not cut it off, since the reply needs to know which message to replace. */
async function writeDraft(
  { core, bot }: Station,
  turnId: string,
  { place }: Binding,
  part: unknown,
): Promise<void> {
  const messageId = await core.db.write((tx) => beginDraft(tx, turnId));
  if (messageId === undefined) return;

  const signal = AbortSignal.timeout(DRAFT_TIMEOUT_MS);
  const changes: Partial<Draft> = { busyUntil: 0 };
  try {
    if (messageId === null) changes.messageId = await bot.send(place, part, signal);
    else await bot.edit?.(place, messageId, part, signal);
  } catch (error) {
    if (messageId === null && error instanceof ChannelError && error.kind !== 'unsure')
      changes.busyUntil = null;
    throw error;
  } finally {
    await core.db.write((tx) => saveDraft(tx, turnId, changes));
  }
}

function waitAskedBy(error: unknown): number {
  if (error instanceof ChannelError) return error.retryAfterMs ?? 0;
  throw error;
}
