import { readFile } from 'node:fs/promises';
import type { UserFromGetMe } from '@grammyjs/types';
import { SECOND_MS } from '../../../base/clock.ts';
import { type Bot, ChannelError, type Inbox, type IncomingFile, type Letter } from '../channel.ts';
import type { BotApi } from './api.ts';
import { compose, type Part, type Text } from './compose.ts';
import { Poller } from './poll.ts';

const MAX_PHOTO_BYTES = 10 * 2 ** 20;
const PHOTO_TYPES = ['image/jpeg', 'image/png', 'image/webp'];

/** A place is a chat's id and, in a topic, a slash and the topic's. */
export class TelegramBot implements Bot<Part> {
  readonly id: string;
  readonly name: string;
  readonly pairingUrl: string;
  readonly answersStrangers = true;
  readonly compose = compose;
  readonly #poller: Poller;

  constructor(
    private readonly api: BotApi,
    me: UserFromGetMe,
    now: () => number,
  ) {
    this.id = String(me.id);
    this.name = `@${me.username}`;
    this.pairingUrl = `https://t.me/${me.username}?start=`;
    this.#poller = new Poller(api, me, now);
  }

  listen(inbox: Inbox, signal: AbortSignal): Promise<void> {
    return this.#poller.run(inbox, signal);
  }

  async download({ id }: IncomingFile, signal: AbortSignal): Promise<Uint8Array> {
    const { file_path: path = '' } = await this.api
      .call('getFile', { file_id: id }, signal)
      .catch((error) => {
        if (!isRefusal(error, /too big/)) throw error;
        throw new ChannelError('final', 'Telegram lets a bot take files of at most 20 MB.');
      });
    return this.api.download(path, signal);
  }

  async send(place: string, part: Part, signal: AbortSignal): Promise<string> {
    const sent =
      'file' in part
        ? await this.#upload(place, part.file, signal)
        : await withLinksIfTaken(part, (text) =>
            this.api.call('sendMessage', { ...targetOf(place), ...fieldsOf(text) }, signal),
          );
    return String(sent.message_id);
  }

  async edit(place: string, messageId: string, part: Part, signal: AbortSignal): Promise<void> {
    if ('file' in part) throw new ChannelError('final', 'A text cannot become a file.');

    const message = { chat_id: targetOf(place).chat_id, message_id: Number(messageId) };
    try {
      await withLinksIfTaken(part, (text) =>
        this.api.call('editMessageText', { ...message, ...fieldsOf(text) }, signal),
      );
    } catch (error) {
      if (!isRefusal(error, /not modified/)) throw error;
    }
  }

  /** A bot may send about one message a second to a person, and twenty a minute to a group. */
  draftEveryMs(place: string): number {
    return (place.startsWith('-') ? 5 : 1.5) * SECOND_MS;
  }

  async showTyping(place: string, signal: AbortSignal): Promise<void> {
    await this.api.call('sendChatAction', { ...targetOf(place), action: 'typing' }, signal);
  }

  async #upload(
    place: string,
    { path, name, mediaType, size }: Letter['files'][number],
    signal: AbortSignal,
  ): Promise<{ message_id: number }> {
    const target = targetOf(place);
    const file = new File([await readFile(path)], name, { type: mediaType });
    if (PHOTO_TYPES.includes(mediaType) && size <= MAX_PHOTO_BYTES) {
      try {
        return await this.api.call('sendPhoto', { ...target, photo: file }, signal);
      } catch (error) {
        // One of an odd shape is refused as a photo, and taken as a document.
        if (!isRefusal(error, /Bad Request/)) throw error;
      }
    }
    return this.api.call('sendDocument', { ...target, document: file }, signal);
  }
}

function targetOf(place: string): { chat_id: number; message_thread_id?: number } {
  const [chat, topic] = place.split('/');
  return { chat_id: Number(chat), message_thread_id: topic ? Number(topic) : undefined };
}

/** A preview would have Telegram fetch whatever address the agent wrote, with nobody's press. */
function fieldsOf({ text, entities, buttons }: Text) {
  const row = buttons.map(({ label, value }) => ({ text: label, callback_data: value }));
  const rows = row.length > 3 ? row.map((button) => [button]) : [row];
  const keyboard = row.length > 0 && { reply_markup: { inline_keyboard: rows } };
  return { text, entities, link_preview_options: { is_disabled: true }, ...keyboard };
}

/** One address that Telegram dislikes must not cost the whole message. */
async function withLinksIfTaken<Result>(part: Text, call: (part: Text) => Promise<Result>): Promise<Result> {
  try {
    return await call(part);
  } catch (error) {
    if (!isRefusal(error, /entit|URL/i)) throw error;
    return call({ ...part, entities: part.entities.filter(({ type }) => type !== 'text_link') });
  }
}

function isRefusal(error: unknown, words: RegExp): boolean {
  return error instanceof ChannelError && error.kind === 'final' && words.test(error.message);
}
