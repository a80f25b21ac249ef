import { createHmac } from 'node:crypto';
import { isoTime, SECOND_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { clip, printable } from '../../base/text.ts';
import type { Notification } from '../../core/outbox/outbox.ts';
import type { Format } from './address.ts';

export interface Letter extends Notification {
  /** The same at every try, so that a receiver can drop a repeat. */
  id: string;
  agent: { id: string; slug: string; name: string };
  /** Where a person can read the rest. */
  link: string;
  createdAt: number;
}

interface Signing {
  now: number;
  secret: string | undefined;
}

interface Payload {
  body: string;
  headers: Record<string, string>;
  query?: Record<string, string>;
}

export const SECRET_VARIABLE = 'RETINUE_NOTIFY_SECRET';

const JSON_TYPE = { 'content-type': 'application/json' };
/** The least of the services' limits, which is that of Slack's header. */
const TITLE_CHARS = 150;
const SLACK_SECTION_CHARS = 3000;
const DISCORD_CONTENT_CHARS = 2000;
const DISCORD_SUPPRESS_EMBEDS = 1 << 2;
/** At 4,096 a message becomes an attachment, and push services count the title and the link too. */
const NTFY_TEXT_BYTES = 3000;
/** A message may have 28 KB, and Teams counts more than it was sent. One past that is accepted, and never shown. */
const TEAMS_TEXT_CHARS = 3000;
const TEAMS_LINES = 60;

export function payloadOf(format: Format, letter: Letter, signing: Signing): Payload {
  if (format === 'webhook') return standardWebhook(letter, signing);

  const title = clip(printable(letter.title).replace(/\s+/g, ' '), TITLE_CHARS);
  const text = printable(letter.text).trim() || '(no text)';
  return { slack, discord, teams, ntfy }[format]({ ...letter, title, text });
}

function slack({ title, text, link }: Letter): Payload {
  const plain = (words: string, length: number): object => ({
    type: 'plain_text',
    text: escapeForSlack(words, length),
    emoji: false,
  });
  const blocks = [
    { type: 'header', text: plain(title, TITLE_CHARS) },
    { type: 'section', text: plain(text, SLACK_SECTION_CHARS) },
    { type: 'context', elements: [{ type: 'mrkdwn', text: `<${link}|Open in Retinue>`, verbatim: true }] },
  ];

  // `text` is what a phone shows, and all that a service without blocks does. Those ping on a bare "@channel".
  const summary = escapeForSlack(
    `${title}\n${text}`.replace(/@(?=channel|here|all|everyone)/gi, '@\u200B'),
    SLACK_SECTION_CHARS,
  );
  const message = { text: summary, blocks, mrkdwn: false, unfurl_links: false, unfurl_media: false };
  return { body: JSON.stringify(message), headers: JSON_TYPE };
}

/** Every mention and link of Slack's is written in angle brackets. */
function escapeForSlack(text: string, length: number): string {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return clip(escaped, length).replace(/&\w*…$/, '…');
}

/** Discord reads Markdown everywhere but in a code block, which any three backticks would close. */
function discord({ title, text, link }: Letter): Payload {
  const opening = `**${title.replace(/[\\*_~`|<>[\]@]/g, '\\$&')}**\n\`\`\`\n`;
  const closing = `\n\`\`\`\n<${link}>`;
  const room = DISCORD_CONTENT_CHARS - opening.length - closing.length;

  const content = opening + clip(text.replace(/`(?=`)/g, '`\u200B'), room) + closing;
  const message = { content, allowed_mentions: { parse: [] }, flags: DISCORD_SUPPRESS_EMBEDS };
  // Unless asked to wait, it answers 204 even for a message that it did not save.
  return { body: JSON.stringify(message), headers: JSON_TYPE, query: { wait: 'true' } };
}

/** An Adaptive Card. A `TextBlock` is read as Markdown, and a `TextRun` is not, but it may lose its line breaks. */
function teams({ title, text, link }: Letter): Payload {
  const line = (words: string, style: object = {}): object => ({
    type: 'RichTextBlock',
    spacing: 'None',
    // Even a run fills in "{{DATE(…)}}".
    inlines: [{ type: 'TextRun', text: words.replace(/\{(?=\{)/g, '{\u200B') || '\u00A0', ...style }],
  });
  const lines = clip(text, TEAMS_TEXT_CHARS).split('\n');
  const rest = lines.splice(TEAMS_LINES).join(' ');

  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.4',
    msteams: { width: 'Full' },
    body: [
      line(title, { weight: 'Bolder', size: 'Medium' }),
      { type: 'Container', items: (rest ? [...lines, rest] : lines).map((words) => line(words)) },
    ],
    actions: [{ type: 'Action.OpenUrl', title: 'Open in Retinue', url: link }],
  };
  const attachments = [{ contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content }];
  return { body: JSON.stringify({ type: 'message', attachments }), headers: JSON_TYPE };
}

/** The title goes in the query, where any script survives, as it would not in a header. */
function ntfy({ title, text, link }: Letter): Payload {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(NTFY_TEXT_BYTES));
  const headers = { 'content-type': 'text/plain; charset=utf-8' };
  return { body: clip(text, read), headers, query: { title, click: link } };
}

function standardWebhook({ id, type, createdAt, link, ...data }: Letter, { now, secret }: Signing): Payload {
  const body = JSON.stringify({ type, timestamp: isoTime(createdAt), data: { ...data, url: link } });
  const timestamp = String(Math.floor(now / SECOND_MS));
  const signature =
    secret && createHmac('sha256', keyOf(secret)).update(`${id}.${timestamp}.${body}`).digest('base64');

  const headers = { ...JSON_TYPE, 'webhook-id': id, 'webhook-timestamp': timestamp };
  return { body, headers: signature ? { ...headers, 'webhook-signature': `v1,${signature}` } : headers };
}

function keyOf(secret: string): Buffer {
  const encoded = secret.trim().replace(/^whsec_/, '');
  if (/^[A-Za-z\d+/]+={0,2}$/.test(encoded)) return Buffer.from(encoded, 'base64');

  const message = `${SECRET_VARIABLE} is not "whsec_" followed by Base64. Make one with "openssl rand -base64 32".`;
  throw new Fault('invalid', 'invalid_secret', message);
}
