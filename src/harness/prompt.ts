import { paragraphs } from '../base/text.ts';
import type { TurnRequest } from './contract.ts';

/** A turn as one message, for a harness that takes only the user's side of a conversation. */
export function promptOf({
  history,
  context,
  text,
}: Pick<TurnRequest, 'history' | 'context' | 'text'>): string {
  // As JSON, no message can pass for the end of the list or for another speaker.
  const missed = history.map((message) => JSON.stringify(message)).join('\n');

  return paragraphs(
    missed &&
      `<earlier-messages note="Part of this chat that you have not seen">\n${missed}\n</earlier-messages>`,
    context && `<context>\n${context}\n</context>`,
    text,
  );
}
