import { z } from 'zod';
import { clip, paragraphs } from '../../../base/text.ts';
import { COMMANDS, type Incoming } from '../channel.ts';
import { incomingFileOf, SharedFile } from './files.ts';

/** Slack keeps what begins with a slash for itself, and allows no command of an app's in a thread. */
export const COMMAND_SIGN = '!';

const QUOTE_CHARS = 4000;
const MOST_NAMES = 10;

/** The bot's own account. */
export const Me = z.object({
  team_id: z.string(),
  user_id: z.string(),
  user: z.string().optional(),
  bot_id: z.string().optional(),
});
export type Me = z.infer<typeof Me>;

/** A new message of a person's. Edits, deletions, Slack's own notices and all that bots write have other shapes. */
const Written = z.object({
  type: z.enum(['message', 'app_mention']),
  subtype: z.enum(['file_share', 'thread_broadcast', 'me_message']).nullish(),
  bot_id: z.null().optional(),
  edited: z.null().optional(),
  user: z.string(),
  channel: z.string(),
  channel_type: z.string().optional(),
  ts: z.string(),
  thread_ts: z.string().nullish(),
  text: z.string().catch(''),
  files: z.array(SharedFile).default([]),
  attachments: z.array(z.object({ is_share: z.boolean().optional(), text: z.string().optional() })).catch([]),
});
const Callback = z.object({ event: Written });

/** A user's id is unique in the workspace that sees it, even if they are from another. */
export function accountIdOf(me: Me, userId: string): string {
  return `${me.team_id}/${userId}`;
}

/** Gives `null` for what is not addressed to the bot by a person. */
export async function incomingOf(
  me: Me,
  payload: unknown,
  nameOf: (id: string) => Promise<string>,
): Promise<Incoming | null> {
  const event = Callback.safeParse(payload).data?.event;
  if (!event || [me.user_id, 'USLACKBOT'].includes(event.user)) return null;

  const { user, channel, ts, thread_ts: thread } = event;
  const isDirect = event.channel_type ? event.channel_type === 'im' : channel.startsWith('D');
  const own = event.text.replace(new RegExp(`<@${me.user_id}(?:\\|[^>]*)?>[,:]? ?`, 'g'), '');
  if (!isDirect && event.type !== 'app_mention' && own === event.text) return null;

  const mentioned = [...own.matchAll(/<[@#](\w+)\|?>/g)].map(([, id = '']) => id);
  const ids = [...new Set([user, ...(isDirect ? [] : [channel]), ...mentioned])].slice(0, MOST_NAMES);
  const names = new Map(await Promise.all(ids.map(async (id) => [id, await nameOf(id)] as const)));

  const written = plainOf(own, names).trim();
  const [, word] = /^[!/](\w+)$/.exec(written) ?? [];
  const command = COMMANDS.find((known) => known === word?.toLowerCase());

  // What was forwarded is another's words, and neither orders nor addresses the bot.
  const forwarded = event.attachments.map(
    ({ is_share, text }) =>
      is_share && text && `Forwarded:\n${clip(plainOf(text, names), QUOTE_CHARS).replace(/^/gm, '> ')}`,
  );
  const files = event.files.filter(({ mimetype }) => !/^(audio|video)\//.test(mimetype ?? ''));

  return {
    // The same for the `message` and the `app_mention` of one mention, and for each retry of either.
    key: `${channel}:${ts}`,
    account: { id: accountIdOf(me, user), name: names.get(user) ?? user },
    place: isDirect && !thread ? channel : `${channel}/${thread ?? ts}`,
    audience: isDirect
      ? { kind: 'direct', home: channel }
      : { kind: 'group', id: channel, title: `#${names.get(channel)}` },
    text: command ? '' : paragraphs(withoutStyle(written), ...forwarded),
    repliesTo: thread ?? undefined,
    command,
    files: files.map(incomingFileOf),
    refusal:
      files.length < event.files.length
        ? 'I cannot listen to audio or watch videos. Send text, a photo or a document.'
        : undefined,
  };
}

/** Slack writes each mention and link in angle brackets, and escapes those that were typed. */
function plainOf(text: string, names: Map<string, string>): string {
  return text
    .replace(/<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>/g, (_, sign: string, target: string, label?: string) => {
      if (sign === '!') return label || `@${target}`;
      if (sign) return sign + (label || names.get(target) || target);
      // Slack makes a link of whatever looks like a host or an address, such as a file's name.
      if (label && label === target.replace(/^(http:\/\/|mailto:|tel:)/, '')) return label;
      return label && label !== target ? `[${label}](${target})` : target;
    })
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

/** A pairing code that is pasted from a page keeps the style that it had there. */
function withoutStyle(text: string): string {
  return text.replace(/^[*`]+(\w{4}-\w{4}-\w{4})[*`]+$/, '$1');
}
