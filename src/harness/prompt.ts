import { paragraphs } from '../base/text.ts';
import type { ToolImage, TurnRequest } from './contract.ts';

/** A turn as one message, for a harness that takes only the user's side of a conversation. */
export function promptOf({
  history,
  context,
  text,
}: Pick<TurnRequest, 'history' | 'context' | 'text'>): string {
  // As JSON, no message can pass for the end of the list or for another speaker.
  const missed = history.map(({ role, text }) => JSON.stringify({ role, text })).join('\n');

  return paragraphs(
    missed &&
      `<earlier-messages note="Part of this chat that you have not seen">\n${missed}\n</earlier-messages>`,
    context && `<context>\n${context}\n</context>`,
    text,
  );
}

/** The images that go with that message, in the order in which it names their files. */
export function imagesOf({ history, images = [] }: TurnRequest): ToolImage[] {
  return [...history.flatMap((message) => message.images ?? []), ...images];
}

export function dataUrlOf({ mediaType, data }: ToolImage): string {
  return `data:${mediaType};base64,${data}`;
}

/** A user's message in the form of Chat Completions, which LangChain reads too. */
export function chatContentOf(text: string, images: ToolImage[] = []): string | object[] {
  const shown = images.map((image) => ({ type: 'image_url', image_url: { url: dataUrlOf(image) } }));
  return shown.length === 0 ? text : [{ type: 'text', text }, ...shown];
}
