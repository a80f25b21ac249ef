import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import type { Upload } from '../../core/chats/file-store.ts';
import { MAX_MESSAGE_FILES } from '../../core/chats/files.ts';
import { checkMessageText, MAX_MESSAGE_BYTES } from '../../core/chats/messages.ts';
import type { SentMessage } from '../../core/turns/ask.ts';
import { BadParameter } from './errors.ts';
import { OWN_TOOLS } from './parameters.ts';
import type { Prompt } from './protocol.ts';
import { Part, uploadOf } from './uploads.ts';

export const MAX_MESSAGES = 2048;
const MAX_EARLIER_FILES = 200;

export const Message = z.looseObject({
  role: z.string().describe('system, developer, user or assistant'),
  content: z.union([z.string(), z.array(Part)]).nullish(),
});
type Message = z.infer<typeof Message>;

export interface Said {
  role: 'system' | 'user' | 'agent' | 'tool';
  text: string;
  uploads?: Upload[];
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
  if (role) return { role, ...contentOf(role === 'tool' ? '' : message.content, role, path) };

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

  const said = all.flatMap(({ role, ...content }) =>
    role === 'user' || role === 'agent' ? { role, ...content } : [],
  );
  const askedAt = said.findLastIndex(({ role }) => role === 'agent') + 1;
  const text = paragraphs(...said.slice(askedAt).map((message) => message.text));
  const uploads = said.slice(askedAt).flatMap((message) => message.uploads ?? []);
  if (text.trim() === '' && uploads.length === 0) {
    throw new BadParameter(
      param,
      'invalid_value',
      'must end with a user message that has some text or a file.',
    );
  }

  const history = said
    .slice(0, askedAt)
    .filter((message) => message.text.trim() !== '' || message.uploads?.length);
  for (const message of history) checkMessageText(message.text, true);
  checkFileCounts(uploads, history, param);
  return { text, uploads, history, instructions };
}

function contentOf(content: Message['content'], role: Said['role'], path: string): Omit<Said, 'role'> {
  if (!Array.isArray(content)) return { text: content ?? '' };

  const texts: string[] = [];
  const uploads: Upload[] = [];
  for (const [at, part] of content.entries()) {
    const [words, param] = [part.text ?? part.refusal, `${path}.content[${at}]`];
    if (words !== undefined) texts.push(words);
    else if (role === 'user') uploads.push(uploadOf(part, param));
    else
      throw new BadParameter(param, 'unsupported_parameter', "is not text. Put a file in a user's message.");
  }
  return { text: texts.join('\n'), uploads };
}

function checkFileCounts(uploads: Upload[], history: SentMessage[], param: string): void {
  const earlier = history.flatMap((message) => message.uploads ?? []);
  if (uploads.length <= MAX_MESSAGE_FILES && earlier.length <= MAX_EARLIER_FILES) return;

  const why = `has too many files. Send at most ${MAX_MESSAGE_FILES} with the new message, and ${MAX_EARLIER_FILES} with earlier ones.`;
  throw new BadParameter(param, 'invalid_value', why);
}
