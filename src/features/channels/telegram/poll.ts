import type { CallbackQuery, UserFromGetMe } from '@grammyjs/types';
import { DAY_MS, SECOND_MS, sleep, systemClock } from '../../../base/clock.ts';
import { clip } from '../../../base/text.ts';
import type { Inbox } from '../channel.ts';
import { within } from '../within.ts';
import type { BotApi } from './api.ts';
import { incomingOf } from './incoming.ts';

const WAIT_SECONDS = 25;
const SLACK_MS = 15 * SECOND_MS;
/** For a server that does not hold an empty poll open. */
const REST_MS = 100;

const MENU = [
  { command: 'new', description: 'Begin a new chat' },
  { command: 'stop', description: 'Stop the work under way' },
  { command: 'status', description: 'Say what is going on' },
];

interface Cursor {
  offset: number;
  at: number;
}

/** Long polling. To ask for an offset confirms all before it, so the offset moves only once a message is stored. */
export class Poller {
  /** Only the first part of an album has the caption that names the bot. */
  #album: string | undefined;
  #hasPolled = false;

  constructor(
    private readonly api: BotApi,
    private readonly me: UserFromGetMe,
    private readonly now: () => number,
  ) {}

  async run(inbox: Inbox, signal: AbortSignal): Promise<void> {
    let cursor: Cursor | null = JSON.parse(inbox.cursor ?? 'null');
    if (!this.#hasPolled) this.#offerMenu(signal);

    // A poll that does not wait shows the state at once. But it would also push a rival aside, and so hide a 409.
    let timeout = this.#hasPolled ? WAIT_SECONDS : 0;
    this.#hasPolled = true;

    for (; !signal.aborted; timeout = WAIT_SECONDS) {
      // Updates are kept for a day. After a quiet week they are numbered anew, and an old offset would drop them.
      const offset = cursor && this.now() - cursor.at < DAY_MS ? cursor.offset : undefined;
      const updates = await within(timeout * SECOND_MS + SLACK_MS, signal, (limited) =>
        this.api.call(
          'getUpdates',
          { offset, timeout, allowed_updates: ['message', 'callback_query'] },
          limited,
        ),
      );
      await inbox.connected();

      for (const { update_id: id, message, callback_query: pressed } of updates) {
        if (pressed) await this.#answer(pressed, inbox, signal);

        const album = message?.media_group_id;
        const incoming =
          message && incomingOf(this.me, String(id), message, !!album && album === this.#album);
        if (incoming && album) this.#album = album;

        cursor = { offset: id + 1, at: this.now() };
        await inbox.receive(incoming ?? null, JSON.stringify(cursor));
      }
      if (updates.length === 0 && timeout > 0) await sleep(systemClock, REST_MS, signal);
    }
  }

  async #answer({ id, from, data = '' }: CallbackQuery, inbox: Inbox, signal: AbortSignal): Promise<void> {
    const text = clip(await inbox.press(String(from.id), data), 200);
    // The press has counted, even if it is too old to be answered.
    await within(SLACK_MS, signal, (limited) =>
      this.api.call('answerCallbackQuery', { callback_query_id: id, text }, limited),
    ).catch(() => {});
  }

  /** The commands work without their menu. */
  #offerMenu(signal: AbortSignal): void {
    within(SLACK_MS, signal, (limited) => this.api.call('setMyCommands', { commands: MENU }, limited)).catch(
      () => {},
    );
  }
}
