import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import { checkMessageText, MAX_MESSAGE_BYTES } from '../../core/chats/messages.ts';
import type { Question } from '../../core/turns/ask.ts';
import { BadParameter } from './errors.ts';

const MAX_MESSAGES = 2048;

const Part = z.looseObject({ type: z.string(), text: z.string().optional(), refusal: z.string().optional() });

const Message = z.looseObject({
  role: z.string().describe('system, developer, user or assistant'),
  content: z.union([z.string(), z.array(Part)]).nullish(),
});
type Message = z.infer<typeof Message>;

export const CompletionRequest = z.looseObject({
  model: z.string().optional().describe("An agent's slug. Ignored under one agent's base"),
  messages: z.array(Message).max(MAX_MESSAGES),
  stream: z.boolean().nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
});
export type CompletionRequest = z.infer<typeof CompletionRequest>;

const OWN_TOOLS =
  "An agent calls its own tools, never the client's. Leave it out, and give the agent the tool with USE MCP.";
const TEXT_ONLY = 'An agent answers in text. Leave it out.';
const NO_TOKENS = 'A harness gives no access to tokens. Leave it out.';

/**
 * Parameters that promise something about the answer, each with the value that promises nothing. Those that only
 * tune a model, such as `temperature`, are the book's business and are ignored.
 */
const UNSUPPORTED: Record<string, { harmless: unknown[]; why: string }> = {
  n: { harmless: [1], why: 'An agent gives one answer. Send a request for each.' },
  tools: { harmless: [[]], why: OWN_TOOLS },
  functions: { harmless: [[]], why: OWN_TOOLS },
  tool_choice: { harmless: ['none', 'auto'], why: OWN_TOOLS },
  function_call: { harmless: ['none', 'auto'], why: OWN_TOOLS },
  response_format: {
    harmless: [{ type: 'text' }],
    why: 'A format cannot be guaranteed. Leave it out, and ask for the format in a message.',
  },
  stop: { harmless: [[], ''], why: NO_TOKENS },
  logprobs: { harmless: [false], why: NO_TOKENS },
  top_logprobs: { harmless: [0], why: NO_TOKENS },
  logit_bias: { harmless: [{}], why: NO_TOKENS },
  modalities: { harmless: [['text']], why: TEXT_ONLY },
  audio: { harmless: [], why: TEXT_ONLY },
  web_search_options: { harmless: [], why: 'Leave it out, and put USE SEARCH ENGINE in the book.' },
};

export function readQuestion(
  request: CompletionRequest,
): Pick<Question, 'text' | 'history' | 'instructions'> {
  refuseUnsupported(request);

  const all = request.messages.map((message, at) => readMessage(message, `messages[${at}]`));
  const instructions = paragraphs(...all.map(({ role, text }) => role === 'system' && text));
  const said = all.flatMap(({ role, text }) => (role === 'system' ? [] : { role, text }));
  if (Buffer.byteLength(instructions) > MAX_MESSAGE_BYTES) {
    const message = 'The system messages are longer than the limit of 1 MiB. Shorten them.';
    throw new Fault('too-large', 'message_too_large', message);
  }

  const askedAt = said.findLastIndex(({ role }) => role === 'agent') + 1;
  const text = paragraphs(...said.slice(askedAt).map((message) => message.text));
  if (text.trim() === '') {
    throw new BadParameter('messages', 'invalid_value', 'must end with a user message that has some text.');
  }

  const history = said.slice(0, askedAt).filter((message) => message.text.trim() !== '');
  for (const message of history) checkMessageText(message.text);
  return { text, history, instructions };
}

function refuseUnsupported(request: CompletionRequest): void {
  for (const [name, { harmless, why }] of Object.entries(UNSUPPORTED)) {
    const value = request[name];
    const isSwitchedOff = name === 'tools' && request.tool_choice === 'none';
    if (value === undefined || value === null || isSwitchedOff) continue;

    if (!harmless.some((it) => isDeepStrictEqual(it, value))) {
      throw new BadParameter(name, 'unsupported_parameter', `is not supported. ${why}`);
    }
  }
}

function readMessage(message: Message, path: string): { role: 'system' | 'user' | 'agent'; text: string } {
  if (Array.isArray(message.tool_calls) && message.tool_calls.length > 0) {
    throw new BadParameter(`${path}.tool_calls`, 'unsupported_parameter', `is not supported. ${OWN_TOOLS}`);
  }

  const text = textOf(message, path);
  switch (message.role) {
    case 'system':
    case 'developer':
      return { role: 'system', text };
    case 'user':
      return { role: 'user', text };
    case 'assistant':
      return { role: 'agent', text };
    default:
      throw new BadParameter(
        `${path}.role`,
        'invalid_value',
        'must be system, developer, user or assistant.',
      );
  }
}

function textOf({ content }: Message, path: string): string {
  if (!Array.isArray(content)) return content ?? '';

  const texts = content.map(({ text, refusal }, at) => {
    const words = text ?? refusal;
    if (words !== undefined) return words;

    const why = 'is not text. To give an agent an image or a file, attach it in the web app.';
    throw new BadParameter(`${path}.content[${at}]`, 'unsupported_parameter', why);
  });
  return texts.join('\n');
}
