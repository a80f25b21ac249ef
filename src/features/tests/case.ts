import { isAbsolute } from 'node:path';
import * as z from 'zod';
import { MAX_MESSAGE_BYTES } from '../../core/chats/messages.ts';

// Every scalar arrives as the text that was typed. Each message follows the name of its key.

const NOT_TEXT = 'must be text. If it holds ": " or begins with a bracket, put it in quotes.';

const Text = z.string(NOT_TEXT).trim().min(1, 'is empty. If its text begins with "#", put that in quotes.');
const Message = Text.refine(
  (text) => Buffer.byteLength(text) <= MAX_MESSAGE_BYTES,
  'is over 1 MiB. Put it in "files".',
);

function oneOrMore(item: z.ZodType<string>): z.ZodType<string[]> {
  const list = z.array(item).min(1, 'is an empty list. Fill it in, or remove it.');
  return z.preprocess((given) => (Array.isArray(given) ? given : [given]), list);
}

/** `/pattern/flags`, or a bare pattern. */
export function patternOf(text: string): RegExp {
  const [, source = text, flags] = /^\/(.+)\/([imsu]*)$/s.exec(text) ?? [];
  return new RegExp(source, flags);
}

const Pattern = Text.check((given) => {
  try {
    patternOf(given.value);
  } catch (error) {
    const cause = String(error).replace(/.*: /s, '');
    const message = `is no regular expression (${cause}). For plain text, use "contains".`;
    given.issues.push({ code: 'custom', message, input: given.value });
  }
});

const ToolName = Text.regex(/^[^\s,]*$/, 'takes the names of tools. Write several as [one, other].');

export const Expectations = z.strictObject(
  {
    contains: oneOrMore(Text).optional(),
    lacks: oneOrMore(Text).optional(),
    matches: oneOrMore(Pattern).optional(),
    calls: oneOrMore(ToolName).optional(),
    neverCalls: oneOrMore(ToolName).optional(),
    maxUsd: z
      .string(NOT_TEXT)
      .regex(/^\$?(?:\d+\.?\d*|\.\d+)$/, 'must be an amount in dollars, such as 0.05.')
      .transform((amount) => Number(amount.replace('$', '')))
      .optional(),
    quiet: z.stringbool('must be true or false.').optional(),
    judge: oneOrMore(Text).optional(),
  },
  'needs an expectation on the lines below it, indented, such as "contains: some words".',
);
export type Expectations = z.infer<typeof Expectations>;

const isPlainPath = (path: string): boolean =>
  !isAbsolute(path) && path.split(/[/\\]/).every((name) => name !== '' && name !== '..');

export const CaseFields = z.strictObject(
  {
    name: z.string('is missing, or is not text. Begin each case with "- name: What it shows".').pipe(Text),
    say: oneOrMore(Message).optional(),
    wake: Message.optional(),
    files: z
      .record(z.string().refine(isPlainPath), z.string(NOT_TEXT), {
        error: ({ code }) =>
          code === 'invalid_key'
            ? 'is no file in the workspace. Write a path such as notes/todo.md.'
            : 'takes a path and its text on each line below it, such as "todo.md: Buy milk".',
      })
      .optional(),
    tools: z
      .record(
        z.string(),
        z.unknown(),
        'takes a tool and its result on each line below it, such as "calendar_list: No events".',
      )
      .optional(),
    expect: Expectations,
  },
  'must have "name", "say" and "expect", each on a line of its own.',
);

export interface Case extends z.infer<typeof CaseFields> {
  line: number;
}

/** What is wrong with a case whose fields are each right. */
export function flawOf({ say, wake, expect }: Case): string | undefined {
  if (say && wake) return 'This case has both "say" and "wake". Make two cases of it.';
  if (!say && !wake) return 'This case has no message. Add "say", or "wake" for a wake-up.';
  if (Object.keys(expect).length === 0)
    return 'This case expects nothing, so it could not fail. Add "contains", say.';
  if (say && expect.quiet !== undefined)
    return 'Only a wake-up can be quiet. Write "wake" in place of "say".';
  return undefined;
}
