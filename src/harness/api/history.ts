import { paragraphs } from '../../base/text.ts';
import type { Message } from './model.ts';

const NO_REPLY: Message = { role: 'agent', text: '[This message got no reply.]' };
const NO_QUESTION: Message = { role: 'user', text: '[The chat begins.]' };

/**
 * A history that strict templates, such as Mistral's and Gemma's, accept before a new message: the user begins, and
 * the two take turns. A message that was stopped is not joined to the next, or it would be taken up again.
 */
export function alternating(history: Message[]): Message[] {
  const messages: Message[] = [];

  for (const message of history) {
    const { role, text, images } = message;
    if (text.trim() === '' && !images?.length) continue;

    const last = messages.at(-1);
    if (role === 'agent' && last?.role === 'agent') {
      last.text = paragraphs(last.text, text);
      continue;
    }

    if (role === 'agent' && !last) messages.push(NO_QUESTION);
    if (role === 'user' && last?.role === 'user') messages.push(NO_REPLY);
    messages.push({ ...message });
  }

  return messages.at(-1)?.role === 'user' ? [...messages, NO_REPLY] : messages;
}

/** Several of the user's messages as one. */
export function joined(messages: Omit<Message, 'role'>[]): Message {
  return {
    role: 'user',
    text: paragraphs(...messages.map(({ text }) => text)),
    images: messages.flatMap(({ images }) => images ?? []),
  };
}
