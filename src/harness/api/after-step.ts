import type { Message, Step } from './model.ts';

/** What follows a step's results: their images, in a protocol whose results hold text alone, and then the person. */
export function messagesAfter({ calls, steer }: Step, { hasImageResults = false } = {}): Message[] {
  const images = hasImageResults ? [] : calls.flatMap(({ result }) => result.images ?? []);
  const messages: Message[] = [];

  // Strict templates refuse a user's message straight after a result, so the agent speaks first.
  if (images.length > 0) {
    messages.push(
      { role: 'agent', text: 'The results have images.' },
      {
        role: 'user',
        text: '[No person wrote this. These are the images of the tool results above.]',
        images,
      },
    );
  }
  if (steer) messages.push({ role: 'agent', text: 'I have these results, and am still working.' }, steer);
  return messages;
}
