import type { ActionsBlock, RichTextBlock, RichTextLink, RichTextText } from '@slack/types';
import { clip } from '../../../base/text.ts';
import type { Button, Letter } from '../channel.ts';
import { type Run, runsOf, textOf } from '../rich-text.ts';
import { split } from '../split.ts';

interface Message {
  /** For notifications and screen readers. */
  text: string;
  blocks: (RichTextBlock | ActionsBlock)[];
}

export type Part = Message | { file: Letter['files'][number] };

type Stretch = { type: `rich_text_${'section' | 'quote' | 'preformatted'}`; runs: Run[] };

/** Slack edits no longer text than this, and refuses blocks from about 13,000 characters. */
const MAX_TEXT_BYTES = 4000;
const MAX_BLOCK_BYTES = 10_000;
const MAX_URL_CHARS = 3000;
const MAX_LABEL_CHARS = 75;
const BUTTONS_IN_A_BLOCK = 25;

/** Styles are sent as rich text, in which a mention is an element of its own. No text is ever made into one. */
export function compose({ text, files, buttons }: Letter): Part[] {
  // Slack takes no empty file.
  const notes = files.flatMap(({ name, size }) => (size === 0 ? { text: `\n\n${name} is empty.` } : []));
  const messages = messagesOf([...runsOf(text), ...notes], MAX_TEXT_BYTES);
  messages.at(-1)?.blocks.push(...actionsOf(buttons));

  return [...messages, ...files.filter(({ size }) => size > 0).map((file) => ({ file }))];
}

/** Outside rich text, every mention and link is written in angle brackets. */
export function literally(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Escapes, styles and addresses take room too, so a message that turns out too large is cut again. */
function messagesOf(runs: Run[], chars: number): Message[] {
  return split(runs, { chars, styles: Infinity }).flatMap((piece) => {
    const [plain, block] = [textOf(piece), richTextOf(piece)];
    const text = literally(plain);
    const fits =
      Buffer.byteLength(text) <= MAX_TEXT_BYTES &&
      Buffer.byteLength(JSON.stringify(block)) <= MAX_BLOCK_BYTES;
    return fits ? { text, blocks: [block] } : messagesOf(piece, Math.floor(plain.length * 0.6));
  });
}

function richTextOf(runs: Run[]): RichTextBlock {
  const stretches: Stretch[] = [];
  for (const run of runs) {
    const kind = run.language !== undefined ? 'preformatted' : run.isQuoted ? 'quote' : 'section';
    const type = `rich_text_${kind}` as const;
    const last = stretches.at(-1);

    if (last?.type === type) last.runs.push(run);
    else stretches.push({ type, runs: [run] });
  }

  const elements = stretches.map(({ type, runs }) => ({
    type,
    elements: trimmed(runs, type).map(elementOf),
  }));
  return { type: 'rich_text', elements: elements.filter((it) => it.elements.length > 0) };
}

/** Each stretch begins a line and stands apart by itself, so the gaps around it would be doubled. */
function trimmed(runs: Run[], type: Stretch['type']): Run[] {
  if (type === 'rich_text_preformatted') return runs;

  const isWritten = ({ text }: Run): boolean => /[^\n]/.test(text);
  return runs.slice(runs.findIndex(isWritten), runs.findLastIndex(isWritten) + 1);
}

function elementOf(run: Run): RichTextText | RichTextLink {
  const { text, isBold: bold, isItalic: italic, isStruck: strike, isCode: code } = run;
  const style = (bold || italic || strike || code) && { style: { bold, italic, strike, code } };
  const url = run.url && new URL(run.url).href;
  return url && url.length <= MAX_URL_CHARS
    ? { type: 'link', url, text, ...style }
    : { type: 'text', text, ...style };
}

function actionsOf(buttons: Button[]): ActionsBlock[] {
  if (buttons.length === 0) return [];

  const elements = buttons.slice(0, BUTTONS_IN_A_BLOCK).map(({ label, value }) => ({
    type: 'button' as const,
    text: { type: 'plain_text' as const, text: clip(label, MAX_LABEL_CHARS) },
    action_id: value,
    value,
  }));
  return [{ type: 'actions', elements }, ...actionsOf(buttons.slice(BUTTONS_IN_A_BLOCK))];
}
