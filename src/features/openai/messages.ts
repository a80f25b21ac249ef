import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import { checkMessageText, MAX_MESSAGE_BYTES } from '../../core/chats/messages.ts';
import { BadParameter } from './errors.ts';
import { OWN_TOOLS } from './parameters.ts';
import type { Prompt } from './protocol.ts';

export const MAX_MESSAGES = 2048;

const Part = z.looseObject({ type: z.string(), text: z.string().optional(), refusal: z.string().optional() });

export const Message = z.looseObject({
  role: z.string().describe('system, developer, user or assistant'),
  content: z.union([z.string(), z.array(Part)]).nullish(),
});
type Message = z.infer<typeof Message>;

export interface Said {
  role: 'system' | 'user' | 'agent' | 'tool';
  text: string;
}

const ROLES = new Map<string, Said['role']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['assistant', 'agent'],
  ['tool', 'tool'],
  ['function', 'tool'],
]);

export function readMessage(message: Partial<Message>, path: string): Said {
  const role = ROLES.get(message.role ?? '');
  if (role) return { role, text: role === 'tool' ? '' : textOf(message.content, path) };

  throw new BadParameter(`${path}.role`, 'invalid_value', 'must be system, developer, user or assistant.');
}

/** A chat that began with another model may hold that one's tool calls. They are left out of the history. */
export function promptOf(all: Said[], param: string): Prompt {
  if (all.findLast(({ role }) => role !== 'system')?.role === 'tool') {
    throw new BadParameter(param, 'unsupported_parameter', `ends with a tool's result. ${OWN_TOOLS}`);
  }

  const instructions = paragraphs(...all.map(({ role, text }) => role === 'system' && text));
  if (Buffer.byteLength(instructions) > MAX_MESSAGE_BYTES) {
    const message = 'The system messages are longer than the limit of 1 MiB. Shorten them.';
    throw new Fault('too-large', 'message_too_large', message);
  }

  const said = all.flatMap(({ role, text }) => (role === 'user' || role === 'agent' ? { role, text } : []));
  const askedAt = said.findLastIndex(({ role }) => role === 'agent') + 1;
  const text = paragraphs(...said.slice(askedAt).map((message) => message.text));
  if (text.trim() === '') {
    throw new BadParameter(param, 'invalid_value', 'must end with a user message that has some text.');
  }

  const history = said.slice(0, askedAt).filter((message) => message.text.trim() !== '');
  for (const message of history) checkMessageText(message.text);
  return { text, history, instructions };
}

function textOf(content: Message['content'], path: string): string {
  if (!Array.isArray(content)) return content ?? '';

  const texts = content.map(({ text, refusal }, at) => {
    const words = text ?? refusal;
    if (words !== undefined) return words;

    const why = 'is not text. To give an agent an image or a file, attach it in the web app.';
    throw new BadParameter(`${path}.content[${at}]`, 'unsupported_parameter', why);
  });
  return texts.join('\n');
}
