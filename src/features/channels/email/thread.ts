import { hash, randomBytes } from 'node:crypto';
import type { Email } from 'postal-mime';
import { clip } from '../../../base/text.ts';
import type { Letter } from '../channel.ts';
import { ancestorsOf, idsIn, valuesOf } from './headers.ts';

// `From` can be forged, and so can any header that vouches for it. What proves a sender is their _key_: a secret that is
// made at pairing and only ever sent to their address. It is in our Message-IDs, which a reply repeats, and in the
// private address that they write to. A person's home is `ADDRESS KEY`, and a thread's place is `ADDRESS THREAD`.

/** Tells threads apart by their first mail and their subject, so that a new subject begins a new chat. */
interface Thread {
  root: string;
  topic: string;
}

/** What a reply needs of the mail that it answers. */
export interface Heading extends Thread {
  key: string;
  subject: string;
  /** Its ancestors, and then its own id if it has one. */
  ids: string[];
  isPairing?: boolean;
}

/** Which of our mails a mail follows. An unasked one, such as a report, went to a home, so no chat holds it. */
export type Follows = 'chat' | 'unasked' | 'nothing';

/** It stands for the topic in the id of an unasked mail. */
const UNASKED = '0';
const KEPT_IDS = 10;
const OWN_ID = /^<(\w+)\.(\w+)\.(\w+)\.(\w+)@/;
/** `Re:` and `Fwd:` in any language, and the tags that gateways add. */
const PREFIXES = /^(\s*(\p{L}{1,7}(\[\d+\])?\s?[:：]|\[[^\]]*\]))+/u;
const REPLY_PREFIXES = /^((re|aw|sv|antw|odp|res|回复)\s?[:：]\s*)+/i;

export function newKey(): string {
  return randomBytes(12).toString('hex');
}

export function homeFor(address: string, key: string): string {
  return `${address} ${key}`;
}

export function keyAt(home: string): string {
  return home.slice(home.indexOf(' ') + 1);
}

export function addressAt(place: string): string {
  return place.slice(0, place.indexOf(' '));
}

export function privateAddress(own: string, key: string): string {
  return own.replace('@', `+${key}@`);
}

export function carries(mail: Email, key: string): boolean {
  const values = valuesOf(mail, 'references', 'in-reply-to', 'to', 'cc', 'delivered-to', 'x-original-to');
  return values.some((value) => value.toLowerCase().includes(key));
}

/** Where a mail belongs, by the latest of ours among its ancestors. */
export function locate(mail: Email, sender: string, key: string) {
  const ancestors = ancestorsOf(mail);
  const ids = [...ancestors, ...idsIn(mail.messageId).slice(0, 1)];
  const subject = clip((mail.subject ?? '').replace(/[\s\p{Cc}]+/gu, ' ').trim(), 250);
  const ours = ancestors.map((id) => OWN_ID.exec(id)).findLast((match) => match?.[4] === key);
  const [, label, root = digest(ids[0] ?? `${mail.date}`), earlierTopic] = ours ?? [];

  const topic = digest(subject.replace(PREFIXES, '').replaceAll(' ', '').toLowerCase().slice(0, 60));
  const follows: Follows = !ours ? 'nothing' : earlierTopic === UNASKED ? 'unasked' : 'chat';
  const isDirect = ours?.input === ancestors.at(-1) && (follows === 'unasked' || topic === earlierTopic);
  const kept = ids.filter((_, at) => at === 0 || at > ids.length - KEPT_IDS);
  return {
    place: `${sender} ${root}.${topic}`,
    heading: { root, topic, key, subject, ids: kept } satisfies Heading,
    beginsChat: topic !== earlierTopic,
    follows,
    repliesTo: isDirect ? label : undefined,
  };
}

/** The headers that put a letter in its thread. One to a person's home begins a thread. */
export function threadingOf(own: string, place: string, letter: Letter, heading?: Heading) {
  const name = labelOf(letter);
  const { root, topic, key, ids } = heading ?? { root: name, topic: UNASKED, key: keyAt(place), ids: [] };
  const idOf = (label: string): string => `<${label}.${root}.${topic}.${key}${own.slice(own.indexOf('@'))}>`;
  // Some servers replace a Message-ID, so the key also travels among the references.
  const anchor = idOf('thread');
  const earlier = ids.filter((id) => id !== anchor);

  return {
    messageId: idOf(name),
    subject: heading ? `Re: ${heading.subject.replace(REPLY_PREFIXES, '')}` : letter.title,
    inReplyTo: earlier.at(-1),
    references: earlier.toSpliced(-1, 0, anchor),
  };
}

/** The first part of its Message-ID. */
export function labelOf({ id }: Letter): string {
  return digest(id);
}

function digest(text: string): string {
  return hash('sha256', text).slice(0, 12);
}
