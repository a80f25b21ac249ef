import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { findChat } from '../../core/chats/chats.ts';
import type { User } from '../../core/people/users.ts';
import { readHistory } from '../../core/turns/history.ts';
import { findTurn } from '../../core/turns/turn.ts';
import type { Reader } from '../../db/tables.ts';
import { BadParameter } from './errors.ts';
import { instructionsAt, repliesTo } from './exchanges.ts';
import { MAX_MESSAGES, Message, promptOf, readMessage, type Said } from './messages.ts';
import { COMMON_FIELDS, FORMAT_TYPE, readFormat, refuseUnsupported, SchemaFields } from './parameters.ts';
import type { Protocol } from './protocol.ts';
import { MESSAGE_PREFIX, RESPONSE_PREFIX, responseWording } from './response-wording.ts';

/** What ids stand for may be about as much as a request could hold itself. */
const MAX_RECALLED = { chars: 8 * 2 ** 20, tokens: 2 * 2 ** 20 };
const GONE = 'is no answer of yours, or its chat was deleted. Send the history as text.';

const Item = Message.partial().extend({
  type: z.string().nullish().describe('message, or item_reference for an earlier answer'),
  id: z.string().nullish(),
});
type Item = z.infer<typeof Item>;

const Body = z.looseObject({
  ...COMMON_FIELDS,
  input: z.union([z.string(), z.array(Item).max(MAX_MESSAGES)]),
  instructions: z.string().nullish(),
  previous_response_id: z.string().nullish(),
  text: z.looseObject({ format: SchemaFields.extend({ type: FORMAT_TYPE }).optional() }).nullish(),
});
type Body = z.infer<typeof Body>;

export const responses: Protocol<Body> = {
  path: 'responses',
  title: 'Responses',
  body: Body,
  wording: responseWording,

  async read(body, reader, user) {
    refuseUnsupported(body);
    const { input, instructions, previous_response_id: previousId, text } = body;
    const format = readFormat('text.format', text?.format?.type, text?.format);

    const items = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
    const prompt = promptOf(
      [{ role: 'system', text: instructions ?? '' }, ...(await readItems(reader, user, items))],
      'input',
    );
    if (!previousId) return { ...prompt, format };

    const previous = await recall(reader, user, previousId);
    return {
      ...prompt,
      history: [...previous.history, ...prompt.history],
      afterTurnId: prompt.history.length === 0 ? previous.turnId : undefined,
      instructions: prompt.instructions || previous.instructions,
      format,
    };
  },
};

async function readItems(reader: Reader, user: User, items: Item[]): Promise<Said[]> {
  const turnIds = items.flatMap((item) => referenceOf(item) ?? []);
  const replies = await repliesTo(reader, user, turnIds);
  if (turnIds.reduce((sum, id) => sum + (replies.get(id)?.length ?? 0), 0) > MAX_RECALLED.chars) {
    const message =
      'The answers that the input refers to are longer than the limit of 8 MiB. Refer to fewer.';
    throw new Fault('too-large', 'request_too_large', message);
  }

  return items.map((item, at) => {
    const turnId = referenceOf(item);
    if (turnId === undefined) {
      return (item.type ?? 'message') === 'message'
        ? readMessage(item, `input[${at}]`)
        : { role: 'tool', text: '' };
    }

    const text = replies.get(turnId);
    if (text === undefined) throw new BadParameter(`input[${at}].id`, 'invalid_value', GONE);
    return { role: 'agent', text };
  });
}

/** The AI SDK sends the id of an earlier answer in place of its text. A reference may leave its type out. */
function referenceOf({ type, role, id }: Item): string | undefined {
  const isReference = type ? type === 'item_reference' : !role && !!id;
  return isReference ? (id ?? '').replace(MESSAGE_PREFIX, '') : undefined;
}

/** The chat as it was when that answer was given. */
async function recall(reader: Reader, user: User, responseId: string) {
  const turnId = responseId.replace(RESPONSE_PREFIX, '');
  const instructions = await instructionsAt(reader, user, turnId);
  const turn = instructions === undefined ? undefined : await findTurn(reader, turnId);
  const chat = turn && (await findChat(reader, turn.chatId));
  if (!turn || !chat || (chat.ownerId !== user.id && user.role !== 'admin')) {
    throw new BadParameter('previous_response_id', 'previous_response_not_found', GONE);
  }

  const range = { chatId: chat.id, thread: '', after: 0, before: turn.position + 1 };
  const { messages } = await readHistory(reader, { ...range, maxTokens: MAX_RECALLED.tokens, isRaw: true });
  return { turnId, history: messages, instructions: instructions ?? '' };
}
