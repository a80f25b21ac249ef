import { clip } from '../../base/text.ts';
import type { Prompt } from './protocol.ts';

// Open WebUI asks the chat's own model for a title, tags and follow-up questions, and quotes the chat in each request.
// An agent would spend a whole turn on each, and might carry out the quoted orders a second time.

const TITLE_CHARS = 50;

/** By the field that a template asks for, from what the person last said. */
const ANSWERS: Record<string, (said: string) => unknown> = {
  title: (said) => clip(said.replace(/\s+/g, ' '), TITLE_CHARS),
  tags: () => [],
  follow_ups: () => [],
  // What to search for, what to draw, and how to complete a message that is being typed.
  queries: (said) => [said],
  prompt: (said) => said,
  text: () => '',
};

/** The answer to one of those requests, which needs no model and leaves nothing behind. */
export function choreAnswerOf({ text, history, format }: Prompt): string | undefined {
  if (history.length > 0 || format || !text.startsWith('### Task:\n')) return undefined;

  const [task = '', quoted] = text.split(/^<\/?chat_history>/m, 2);
  const field = /\{\s*"(\w+)":/.exec(task)?.[1] ?? '';
  if (quoted === undefined || !Object.hasOwn(ANSWERS, field)) return undefined;

  const said = quoted.split(/^(?=USER: |ASSISTANT: )/m).findLast((message) => message.startsWith('USER: '));
  return JSON.stringify({ [field]: ANSWERS[field]?.(said?.slice('USER: '.length).trim() ?? '') });
}
