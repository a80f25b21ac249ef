import * as z from 'zod';
import { type Message, MessageView, viewsOfMessages } from '../../core/chats/messages.ts';
import { abridged, toolCallsOf } from '../../core/chats/tool-calls.ts';
import type { Core } from '../../core/core.ts';
import { turnsById } from '../../core/turns/queries.ts';
import { detailOf, TurnDetail } from './turn-routes.ts';

export const ListedMessage = MessageView.extend({
  position: z.int().describe('Sort by this for the order of turns'),
  turn: TurnDetail.nullable().describe('On a user message: the turn that answers it'),
}).meta({ id: 'Message' });
export type ListedMessage = z.infer<typeof ListedMessage>;

/** Messages with their turns. Long tool calls are cut, unless `isWhole`. */
export async function listed(deps: Core, messages: Message[], isWhole = false): Promise<ListedMessage[]> {
  const { db } = deps;
  const fit: typeof abridged = isWhole ? (calls) => calls : abridged;

  const turnIds = messages.flatMap(({ role, turnId }) => (role === 'user' && turnId) || []);
  const turns = await turnsById(db, turnIds);
  const calls = await toolCallsOf(
    db,
    turnIds.filter((id) => turns.get(id)?.state !== 'answered'),
  );

  return (await viewsOfMessages(db, messages)).map((view, at) => {
    const turn = view.role === 'user' ? turns.get(view.turnId ?? '') : undefined;
    return {
      ...view,
      toolCalls: fit(view.toolCalls),
      position: messages[at]?.position ?? 0,
      turn: turn ? detailOf(deps, turn, fit(calls.get(turn.id) ?? [])) : null,
    };
  });
}
