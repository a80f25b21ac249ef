import { z } from 'zod';
import { SECOND_MS } from '../../../base/clock.ts';
import { type Access, type Bot, ChannelError, type Inbox, type IncomingFile } from '../channel.ts';
import { within } from '../within.ts';
import type { WebApi } from './api.ts';
import { compose, literally, type Part } from './compose.ts';
import { download, upload } from './files.ts';
import { accountIdOf, COMMAND_SIGN, incomingOf, type Me } from './incoming.ts';
import { Missed } from './missed.ts';
import { Names } from './names.ts';
import { listen } from './socket.ts';

/** Slack allows about fifty edits a minute in a workspace, which leaves room for two replies at once. */
const DRAFT_EVERY_MS = 2.5 * SECOND_MS;
const NOTICE_TIMEOUT_MS = 10 * SECOND_MS;

/** A preview would have Slack fetch whatever address the agent wrote, with nobody's press. */
const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

const Posted = z.object({ ts: z.string() });

const Press = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }).optional(),
  message: z.object({ thread_ts: z.string().optional() }).optional(),
  actions: z.tuple([z.object({ value: z.string() })], z.unknown()),
});

/** A place is a conversation's id and, in a thread, a slash and the timestamp of its first message. */
export class SlackBot implements Bot<Part> {
  readonly id: string;
  readonly name: string;
  readonly answersStrangers = true;
  readonly commandSign = COMMAND_SIGN;
  readonly compose = compose;
  readonly #names: Names;

  constructor(
    private readonly api: WebApi,
    private readonly access: Access,
    private readonly me: Me,
  ) {
    this.id = accountIdOf(me, me.user_id);
    this.name = `@${me.user ?? me.user_id}`;
    this.#names = new Names(api);
  }

  listen(inbox: Inbox, signal: AbortSignal): Promise<void> {
    const take = async (payload: unknown): Promise<void> => {
      const press = Press.safeParse(payload).data;
      if (press) return this.#answer(press, inbox, signal);

      const incoming = await incomingOf(this.me, payload, (id) => this.#names.of(id, signal));
      if (incoming) await inbox.receive(incoming);
    };
    const connected = async (): Promise<boolean> => {
      await inbox.connected();
      const missed = new Missed(this.api, this.me, this.access.clock, signal);
      for await (const event of missed.events(inbox)) await take(event);
      return missed.isWhole;
    };

    return listen(this.api, this.access, { connected, take }, signal);
  }

  download(file: IncomingFile, signal: AbortSignal): Promise<Uint8Array> {
    return download(this.api, file, signal);
  }

  async send(place: string, part: Part, signal: AbortSignal): Promise<string> {
    const [channel, thread_ts] = place.split('/');
    if ('file' in part) return upload(this.api, { channel_id: channel, thread_ts }, part.file, signal);

    const message = { channel, thread_ts, ...part, mrkdwn: false, parse: 'none', ...NO_PREVIEWS };
    return (await this.api.call('chat.postMessage', message, Posted, signal)).ts;
  }

  async edit(place: string, ts: string, part: Part, signal: AbortSignal): Promise<void> {
    if ('file' in part) throw new ChannelError('final', 'A text cannot become a file.');

    const [channel] = place.split('/');
    await this.api.call('chat.update', { channel, ts, ...part, parse: 'none' }, z.unknown(), signal);
  }

  draftEveryMs(): number {
    return DRAFT_EVERY_MS;
  }

  async #answer(press: z.infer<typeof Press>, inbox: Inbox, signal: AbortSignal): Promise<void> {
    const { user, channel, message, actions } = press;
    const text = literally(await inbox.press(accountIdOf(this.me, user.id), actions[0].value));
    const notice = { channel: channel?.id, thread_ts: message?.thread_ts, user: user.id, text };

    // The press has counted, so its acknowledgement does not wait for this, which only the presser sees.
    within(NOTICE_TIMEOUT_MS, signal, (limited) =>
      this.api.call('chat.postEphemeral', notice, z.unknown(), limited),
    ).catch(() => {});
  }
}
