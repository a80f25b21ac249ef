import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import { HighlightStyle, StreamLanguage, type StringStream, syntaxHighlighting } from '@codemirror/language';
import { tags } from '@lezer/highlight';
import {
  fenceOpenedBy,
  HARNESS_NAMES,
  KEYWORDS,
  type Keyword,
  keywordAt,
  PERMISSIONS,
  THINKING_LEVELS,
} from '../../../../src/api.ts';

interface State {
  hasName: boolean;
  /** The run that opened the code fence which the line is in. */
  fence: string | null;
  isNote: boolean;
}

function lineToken(stream: StringStream, state: State): string | undefined {
  const line = stream.string.trim();
  const whole = (style: string): string => {
    stream.skipToEnd();
    return style;
  };

  if (!state.hasName && line) {
    state.hasName = true;
    return whole('heading');
  }

  const fence = fenceOpenedBy(line);
  if (state.fence || fence) {
    state.fence = state.fence
      ? line === fence && fence.startsWith(state.fence)
        ? null
        : state.fence
      : fence;
    return whole('monospace');
  }

  const match = keywordAt(line);
  if (!match) return undefined;

  state.isNote = match.keyword === 'NOTE';
  stream.eatSpace();
  stream.match(match.written);
  if (state.isNote) return 'comment';
  return KEYWORDS[match.keyword].isOwn ? 'meta' : 'keyword';
}

function wordToken(stream: StringStream, state: State): string | null {
  if (state.isNote) {
    stream.skipToEnd();
    return 'comment';
  }
  if (stream.match(/^(?:\{[^{}]{1,200}\}|@[\p{L}\p{N}_-]+|https?:\/\/\S+)/u)) return 'link';

  if (!stream.match(/^[\p{L}\p{N}]+@?/u)) stream.next();
  return null;
}

export const bookLanguage = [
  StreamLanguage.define<State>({
    startState: () => ({ hasName: false, fence: null, isNote: false }),
    token: (stream, state) => (stream.sol() && lineToken(stream, state)) || wordToken(stream, state),
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.heading, fontWeight: '700' },
      { tag: tags.keyword, color: 'var(--color-accent)', fontWeight: '600' },
      { tag: tags.meta, color: 'var(--color-warn)', fontWeight: '600' },
      { tag: tags.link, color: 'var(--color-good)' },
      { tag: tags.comment, color: 'var(--color-muted)', fontStyle: 'italic' },
      { tag: tags.monospace, color: 'var(--color-muted)' },
    ]),
  ),
];

const VALUES: Partial<Record<Keyword, readonly string[]>> = {
  HARNESS: HARNESS_NAMES,
  PERMISSIONS,
  THINKING: THINKING_LEVELS,
  'META VISIBILITY': ['PRIVATE', 'UNLISTED', 'PUBLIC'],
};

/** Those that are only kept for old books come last. */
const KEYWORD_OPTIONS: Completion[] = Object.entries(KEYWORDS).map(([label, { summary }]) => ({
  label,
  detail: summary,
  apply: `${label} `,
  boost: /has no/i.test(summary) ? -99 : 0,
}));

/** Offers agents after a brace, a keyword's few values after it, and keywords at the start of a line. */
export function complete(context: CompletionContext, agentNames: string[]): CompletionResult | null {
  const line = context.state.doc.lineAt(context.pos);
  const typed = line.text.slice(0, context.pos - line.from).trimStart();

  const reference = context.matchBefore(/\{[^{}]*/);
  if (reference) {
    const closing = context.state.sliceDoc(context.pos, context.pos + 1) === '}' ? '' : '}';
    return {
      from: reference.from + 1,
      options: agentNames.map((label) => ({ label, apply: label + closing })),
    };
  }
  if (line.number === 1) return null;

  const match = keywordAt(typed);
  const values = match && VALUES[match.keyword];
  const value = match && typed.slice(match.written.length).match(/^\s+(\S*)$/)?.[1];
  if (values && typeof value === 'string') {
    return offer(
      context,
      value,
      values.map((label) => ({ label })),
    );
  }

  // Prose begins with a capital too, so it takes two of them.
  const isKeyword = /^[A-Z]{2}[A-Z ]*$/.test(typed) || (context.explicit && /^[a-z ]*$/i.test(typed));
  return isKeyword ? offer(context, typed, KEYWORD_OPTIONS) : null;
}

/** Nothing once the word is whole, so that Enter then makes a new line. */
function offer({ pos }: CompletionContext, typed: string, all: Completion[]): CompletionResult | null {
  if (all.some(({ label }) => label === typed.trim())) return null;

  const options = all.filter(({ label }) => ` ${label}`.toLowerCase().includes(` ${typed.toLowerCase()}`));
  return { from: pos - typed.length, options };
}
