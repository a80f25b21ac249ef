import type { Profile } from '../definition.ts';
import { mistake, oneOf, quote } from '../mistake.ts';
import { type Effect, NO_EFFECT, type Reader, type Readers, set } from './reader.ts';

const ID = /^[\p{L}\p{N}_](?:[\p{L}\p{N}_.-]{0,78}[\p{L}\p{N}_])?$/u;
/** The text may hold spaces and one level of brackets. */
const BUTTON = /\[([^[\]\n]+)\]\(\?message(Draft)?=((?:[^()\n]|\([^()\n]*\)){1,4000})\)/g;

function show(changes: Partial<Profile>): Effect {
  return ({ definition }) => Object.assign(definition.profile, changes);
}

const idle: Reader = (_content, { block, findings }) => {
  findings.add('info', block.line, `${block.keyword} has no effect in Retinue.`);
  return NO_EFFECT;
};

/** The keywords that say who the agent is and how it is shown. */
export const PROFILE_READERS = {
  'META ID': (id) => {
    if (ID.test(id) && !id.includes('--')) return set({ id });

    throw mistake(
      `${quote(id)} cannot be an id, which must be safe as a file name. ` +
        'Use up to 80 letters and digits, with "_", "." or single dashes between them.',
    );
  },
  'META FULLNAME': (text) => show({ fullName: text || null }),
  'META DESCRIPTION': (text) => show({ description: text || null }),
  'META VISIBILITY': (text) =>
    show({ visibility: oneOf(text, ['private', 'unlisted', 'public'], 'visibility') }),
  'META IMAGE': (text) => show({ image: text || null }),
  'META COLOR': (text) => show({ color: text || null }),
  'META DISCLAIMER': (text) => show({ disclaimer: text || null }),
  'META INPUT PLACEHOLDER': (text) => show({ inputPlaceholder: text || null }),
  'META LINK': (text) => (text ? ({ definition }) => definition.profile.links.push(text) : NO_EFFECT),
  'META THINKING MESSAGE': (text) =>
    text ? ({ definition }) => definition.profile.thinkingMessages.push(text) : NO_EFFECT,
  'META AVATAR': idle,
  'META FONT': idle,
  'META VOICE': idle,
  'META DOMAIN': idle,
  'MESSAGE SUFFIX': (text) => set({ messageSuffix: text || null }),
  'INITIAL MESSAGE': readGreeting,
} satisfies Readers;

function readGreeting(content: string): Effect {
  const buttons = Array.from(content.matchAll(BUTTON), ([, label = '', draft, text = '']) => ({
    label: label.trim(),
    text: decodeQuery(text.trim()),
    action: draft ? ('draft' as const) : ('send' as const),
  }));
  const greeting = content
    .replace(BUTTON, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();

  return (draft) => {
    show({ greeting: greeting || null, buttons })(draft);
    // A first message may well answer the greeting, which is no message of the chat.
    draft.sayInstead(
      'Your greeting',
      greeting && `A new chat shows this from you, so do not repeat it:\n\n${greeting}`,
    );
  };
}

/** Real books write these both encoded and as plain text, where "C++" and "50%" mean themselves. */
function decodeQuery(text: string): string {
  const spaced = text.includes(' ') ? text : text.replace(/(?<=[^+])\+(?=[^+])/g, ' ');

  return spaced.replace(/(?:%[\da-f]{2})+/gi, (encoded) => {
    try {
      return decodeURIComponent(encoded).replaceAll('\0', '');
    } catch {
      return encoded;
    }
  });
}
