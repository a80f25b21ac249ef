import type { Message, UserFromGetMe } from '@grammyjs/types';
import { clip, paragraphs } from '../../../base/text.ts';
import { COMMANDS, type Incoming, type IncomingFile } from '../channel.ts';
import { codeIn } from '../pairings.ts';

const QUOTE_CHARS = 1000;

/** What people can send and an agent cannot take. */
const UNTAKEN: [keyof Message, string][] = [
  ['voice', 'listen to voice notes'],
  ['audio', 'listen to audio'],
  ['video_note', 'watch videos'],
  ['video', 'watch videos'],
  ['animation', 'watch animations'],
  ['sticker', 'see stickers'],
  ['story', 'see stories'],
  ['location', 'read locations'],
  ['contact', 'read contacts'],
  ['poll', 'read polls'],
  ['dice', 'see dice'],
];

/** Gives `null` for what is not addressed to the bot by a person. `isOfAlbum`: an earlier part of it was. */
export function incomingOf(
  me: UserFromGetMe,
  key: string,
  message: Message,
  isOfAlbum: boolean,
): Incoming | null {
  const { from, chat } = message;
  if (!from || from.is_bot || message.sender_chat || chat.type === 'channel') return null;

  const written = writtenIn(message);
  const untaken = UNTAKEN.find(([field]) => field in message)?.[1];
  const files = untaken ? [] : filesOf(message);
  if (written === '' && files.length === 0 && !untaken) return null;

  // What was forwarded is another's words, and neither orders nor addresses the bot.
  const own = message.forward_origin ? '' : written;
  const [typed = '', word, addressee = me.username] = /^\/(\w+)(?:@(\w+))?(?:\s+|$)/.exec(own) ?? [];
  const isOurs = addressee.toLowerCase() === me.username.toLowerCase();
  const command = COMMANDS.find((known) => isOurs && known === word?.toLowerCase());

  const mention = new RegExp(`(?<!\\w)@${me.username}\\b[,:]? ?`, 'gi');
  const isReply = repliedTo(message)?.from?.id === me.id;
  const isAddressed = chat.type === 'private' || command || isReply || isOfAlbum || own.match(mention);
  // A code that a group has read must be made void, whoever it was meant for.
  if (!isAddressed && !codeIn({ text: own })) return null;

  const place = message.is_topic_message ? `${chat.id}/${message.message_thread_id}` : String(chat.id);
  const name = from.username
    ? `@${from.username}`
    : [from.first_name, from.last_name].filter(Boolean).join(' ');

  return {
    key,
    account: { id: String(from.id), name },
    isUnproven: !isAddressed,
    place,
    audience:
      chat.type === 'private'
        ? { kind: 'direct', home: String(chat.id) }
        : { kind: 'group', id: String(chat.id), title: chat.title },
    text: command ? written.slice(typed.length) : textOf(message, written.replace(mention, ''), !!untaken),
    repliesTo: isReply ? String(repliedTo(message)?.message_id) : undefined,
    command,
    files,
    refusal: untaken && `I cannot ${untaken}. Send text, a photo or a document.`,
  };
}

function textOf(message: Message, written: string, isUntaken: boolean): string {
  if (message.forward_origin) return written && `Forwarded:\n${quoted(written)}`;

  const answered = repliedTo(message);
  const quote = message.quote?.text ?? (answered && writtenIn(answered));
  return isUntaken && written === '' ? '' : paragraphs(quote && quoted(clip(quote, QUOTE_CHARS)), written);
}

/** In a topic, each message that replies to no other is said to reply to the topic's first. */
function repliedTo({ reply_to_message: earlier }: Message): Message | undefined {
  return earlier?.forum_topic_created ? undefined : earlier;
}

/** With the addresses of its links, which the text alone hides. */
function writtenIn({ text, caption, entities, caption_entities }: Message): string {
  return (entities ?? caption_entities ?? []).reduceRight(
    (written, entity) => {
      const end = entity.offset + entity.length;
      return entity.type === 'text_link'
        ? `${written.slice(0, end)} (${entity.url})${written.slice(end)}`
        : written;
    },
    text ?? caption ?? '',
  );
}

function quoted(text: string): string {
  return text.replace(/^/gm, '> ');
}

function filesOf({ photo, document }: Message): IncomingFile[] {
  // A photo comes in several sizes, the largest last.
  const file = document ?? photo?.at(-1);
  const name = document ? (document.file_name ?? 'file') : 'photo.jpg';
  return file ? [{ id: file.file_id, name, size: file.file_size ?? null }] : [];
}
