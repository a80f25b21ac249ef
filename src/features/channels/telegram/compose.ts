import type { MessageEntity } from '@grammyjs/types';
import type { Button, Letter } from '../channel.ts';
import { type Run, runsOf, textOf } from '../rich-text.ts';
import { split } from '../split.ts';

export interface Text {
  text: string;
  entities: MessageEntity[];
  buttons: Button[];
}

export type Part = Text | { file: Letter['files'][number] };

/** Telegram ignores the entities after the hundredth. */
const LIMITS = { chars: 4096, styles: 100 };

/** Telegram makes a mention or a command of these by itself, in anything but code. */
const LIVE_WORDS = /(?<![\p{L}\p{N}_])@\w+|(?<![\p{L}\p{N}_/<>])\/\w+(?:@\w+)?(?![\w/])/gu;

/** Styles are sent as entities beside the text, so no markup is left to be parsed or escaped. */
export function compose({ text, files, buttons }: Letter): Part[] {
  // Telegram takes no empty file.
  const notes = files.flatMap(({ name, size }) => (size === 0 ? { text: `\n\n${name} is empty.` } : []));
  const messages = split(defused([...runsOf(text).flatMap(withPlainAddress), ...notes]), LIMITS);

  return [
    ...messages.map((runs, at) => ({
      text: textOf(runs),
      entities: entitiesOf(runs),
      buttons: at === messages.length - 1 ? buttons : [],
    })),
    ...files.filter(({ size }) => size > 0).map((file) => ({ file })),
  ];
}

/** Telegram refuses a link to a name with no dot, such as localhost. */
function withPlainAddress(run: Run): Run[] {
  const { url, ...plain } = run;
  if (!url || new URL(url).hostname.includes('.')) return [run];
  return [run.text === url ? plain : { ...plain, text: `${run.text} (${url})` }];
}

/** Shows live words as code. They are looked for in the whole text, since one may span several styles. */
function defused(runs: Run[]): Run[] {
  const text = textOf(runs);
  const isLive = new Uint8Array(text.length);
  for (const { 0: word, index } of text.matchAll(LIVE_WORDS)) isLive.fill(1, index, index + word.length);

  let end = 0;
  return runs.flatMap((run) => {
    const start = end;
    end += run.text.length;
    // A word in an address that is shown as itself is a part of that address.
    if (run.isCode || run.language !== undefined || run.text === run.url) return run;

    const pieces: Run[] = [];
    for (let from = start, to = start + 1; from < end; to++) {
      if (to < end && isLive[to] === isLive[from]) continue;
      pieces.push({ ...run, text: text.slice(from, to), ...(isLive[from] && { isCode: true }) });
      from = to;
    }
    return pieces;
  });
}

function entitiesOf(runs: Run[]): MessageEntity[] {
  const entities: MessageEntity[] = [];
  const open = new Map<string, MessageEntity>();
  let offset = 0;

  for (const run of runs) {
    for (const entity of stylesOf(run, { offset, length: run.text.length })) {
      const kind = JSON.stringify({ ...entity, offset: 0, length: 0 });
      const before = open.get(kind);

      if (before && before.offset + before.length === offset) {
        before.length += entity.length;
      } else {
        open.set(kind, entity);
        entities.push(entity);
      }
    }
    offset += run.text.length;
  }
  return entities;
}

/** Code can be in a quote, but in no other style. */
function stylesOf(run: Run, range: { offset: number; length: number }): MessageEntity[] {
  const { url, language } = run;
  const quote: MessageEntity[] = run.isQuoted ? [{ type: 'blockquote', ...range }] : [];
  if (language !== undefined) return [...quote, { type: 'pre', ...range, ...(language && { language }) }];
  if (run.isCode) return [...quote, { type: 'code', ...range }];

  const styles: (MessageEntity | false | undefined | '')[] = [
    run.isBold && { type: 'bold', ...range },
    run.isItalic && { type: 'italic', ...range },
    run.isStruck && { type: 'strikethrough', ...range },
    url && { type: 'text_link', url, ...range },
  ];
  return [...quote, ...styles.filter((style) => !!style)];
}
