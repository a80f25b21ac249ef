import type { Email } from 'postal-mime';
import { paragraphs } from '../../../base/text.ts';
import { fromHtml } from '../../../documents/html.ts';
import { hasForwardMark, isForward, withoutHistory, withoutSignature } from './quotes.ts';
import type { Follows } from './thread.ts';

/** As Gmail, Outlook and Thunderbird mark them. */
const SIGNATURES = [
  '.gmail_signature',
  '.gmail_signature_prefix',
  '#Signature',
  '#ms-outlook-mobile-signature',
  '.moz-signature',
];
const MAX_HTML_CHARS = 500_000;

/** What a mail says. Other people's words, in a forward or in a thread that the agent is brought into, stay whole. */
export function wordsOf(mail: Email, own: string, follows: Follows): string {
  const whole = bodyOf(mail, []).trim();
  const hasForward = hasForwardMark(whole);
  const isOfOthers = follows === 'nothing' && (hasForward || mail.inReplyTo);
  if (isOfOthers || isForward(mail.subject ?? '')) return whole;

  const trim = (body: string): string =>
    follows === 'nothing' ? withoutSignature(body) : withoutHistory(body, own);
  // Some people type their message into the signature's box.
  const words = (!hasForward && trim(bodyOf(mail, SIGNATURES))) || trim(whole);
  if (follows !== 'unasked') return words;

  // The new chat has never held that mail, so it comes first, as a quote.
  if (!whole.startsWith(words)) return whole;
  const earlier = paragraphs(mail.subject, whole.slice(words.length).trim());
  return paragraphs(earlier.replace(/^(> ?)?/gm, '> '), words);
}

/** HTML comes first, since only there are tables and most signatures marked. */
function bodyOf({ html, text }: Email, skipped: string[]): string {
  const isReadable = html !== undefined && html.length <= MAX_HTML_CHARS;
  if (html && !isReadable && !text) throw new RangeError('The HTML is too long.');

  const body = isReadable ? fromHtml(html, undefined, skipped) : (text ?? '');
  return body
    .replace(/\r\n?/g, '\n')
    .replace(/[\u00a0\u202f]/g, ' ')
    .replaceAll('\ufeff', '');
}
