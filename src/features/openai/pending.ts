import { SECOND_MS } from '../../base/clock.ts';
import { newId } from '../../base/id.ts';
import { paragraphs } from '../../base/text.ts';
import { findChat } from '../../core/chats/chats.ts';
import { filesOfReply, linkTo } from '../../core/chats/files.ts';
import type { Core } from '../../core/core.ts';
import { cachedTokensOf } from '../../core/spend/chain.ts';
import { ask, type Question } from '../../core/turns/ask.ts';
import { awaitReply } from '../../core/turns/reply.ts';
import type { Turn } from '../../core/turns/turn.ts';
import { choreAnswerOf } from './chores.ts';
import { recordExchange, turnBefore } from './exchanges.ts';
import type { Answer, Head, Prompt } from './protocol.ts';
import { StreamedText } from './streamed-text.ts';

export const CHAT_HEADER = 'X-Retinue-Chat';

/** A request that was accepted, and whose answer is to come. */
export interface Pending {
  head: Head;
  headers: Record<string, string>;
  /** Called once. `onText` is given all of the answer's text, piece by piece. */
  answer(unwanted: AbortSignal, onText?: (text: string) => void): Promise<Answer>;
}

export async function accept(deps: Core, asked: Question & Prompt): Promise<Pending> {
  const headOf = (id: string, at: number): Head => ({
    id,
    model: asked.agent.slug,
    createdAtSeconds: Math.floor(at / SECOND_MS),
  });

  const text = choreAnswerOf(asked);
  if (text !== undefined) {
    return {
      head: headOf(newId(), deps.db.now()),
      headers: {},
      async answer(_, onText) {
        onText?.(text);
        return { text, isWhole: true, usage: { inputTokens: 0, cachedTokens: 0, outputTokens: 0 } };
      },
    };
  }

  const question = { ...asked, afterTurnId: asked.afterTurnId ?? (await turnBefore(deps.db, asked)) };
  const turn = await ask(deps, question);
  // A client that names its chat need not repeat its instructions.
  const named = asked.chatId && !asked.instructions ? await findChat(deps.db, turn.chatId) : undefined;
  const instructions = named?.instructions ?? asked.instructions;

  return {
    head: headOf(turn.id, turn.createdAt),
    headers: { [CHAT_HEADER]: turn.chatId },
    async answer(unwanted, onText) {
      const answer = await follow(deps, turn, unwanted, onText);
      await deps.db
        .write((tx) => recordExchange(tx, question, { turnId: turn.id, reply: answer.text, instructions }))
        .catch((error) =>
          deps.log.warn('A conversation could not be noted, so it will go on in a new chat', error),
        );
      return answer;
    },
  };
}

async function follow(
  deps: Core,
  queued: Turn,
  unwanted: AbortSignal,
  onText?: (text: string) => void,
): Promise<Answer> {
  const streamed = onText && new StreamedText(onText);
  // JSON is held back until it has been checked.
  const live = queued.replyFormat ? undefined : streamed;
  const signal = live ? AbortSignal.any([unwanted, live.cutOff.signal]) : unwanted;

  const { turn, text: words } = await awaitReply(deps, queued, {
    signal,
    onTurn: live?.onTurn,
    onText: live?.onText,
  });
  // Neither protocol has a place for a reply's files. Added after its words, links leave what was streamed as it is.
  const files = await filesOfReply(deps.db, turn);
  const text = paragraphs(
    words,
    ...files.map(({ id, name }) => linkTo(name, `/api/v1/files/${id}`, deps.url())),
  );

  return {
    text: streamed ? streamed.finish(text) : text,
    isWhole: !turn.caveat,
    usage: await usageOf(deps, turn),
  };
}

async function usageOf({ db }: Core, { id, inputTokens, outputTokens }: Turn): Promise<Answer['usage']> {
  if (inputTokens === null || outputTokens === null) return undefined;

  // The ledger also counts work that the turn handed over, which its own total does not.
  return { inputTokens, cachedTokens: Math.min(await cachedTokensOf(db, id), inputTokens), outputTokens };
}
