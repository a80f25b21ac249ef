import * as z from 'zod';
import { paragraphs, storable } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import type { Core } from '../../core/core.ts';
import { type Ability, type Attempt, defineTool } from '../../core/runner/ability.ts';
import { Ranking } from '../../db/ranking.ts';
import type { ChatIndexer } from './indexer.ts';
import { type Exchange, type Reach, recall } from './recall.ts';
import { describeWakeUps } from './wake-ups.ts';

const EXCERPT_CHARS = 600;

const ChatSearch = z.object({ query: z.string().min(1).max(300) });

/** Lets an agent look up what was said before, and tells it what its wake-ups did. */
export function recallAbility({ db }: Core, indexer: ChatIndexer): Ability {
  const tool = defineTool({
    name: 'chat_search',
    description: 'Finds what was said earlier, in this chat and others, by its words.',
    input: ChatSearch,
    async run({ query }, attempt) {
      const isComplete = await indexer.catchUp();
      const exchanges = await recall(db, reachOf(attempt), query);

      return paragraphs(
        ...exchanges.map((exchange) => describe(exchange, query, attempt)),
        exchanges.length === 0 && 'Nothing matches. Try other words.',
        !isComplete && 'Some chats are still being indexed, so this may not be all.',
      );
    },
  });

  return {
    async prepare(attempt) {
      const context = await describeWakeUps(db, attempt);
      if (!canSearch(attempt)) return { context };

      return { context, tools: [tool], forLostHistory: 'Find what you need of them with chat_search.' };
    },
  };
}

/** A closed agent may search only the chat that it is in, which is of use only where we cut the history. */
function canSearch({ agent, turn, capabilities }: Attempt): boolean {
  if (agent.definition.isOpen) return true;
  return capabilities.isBareModel && !turn.thread && turn.position > 1;
}

function reachOf({ agent, chat, turn, owner }: Attempt): Reach {
  const { isOpen } = agent.definition;
  // An admin who runs one of the agent's own plans is not the only one to get its report.
  const isForOwner = chat.ownerId !== null || turn.replyChatId !== chat.id;

  return {
    chat,
    messageSeq: turn.messageSeq,
    // The goal chat also records other people's reminders.
    hasThisChat: !turn.thread,
    ownerId: isOpen && isForOwner ? owner?.id : undefined,
    hasReports: isOpen && !agent.memberId,
  };
}

function describe({ chatId, title, ownerId, messages }: Exchange, query: string, attempt: Attempt): string {
  const isHere = chatId === attempt.chat.id && !attempt.turn.thread;
  const elsewhere = ownerId === null ? 'a report of yours' : `the chat ${JSON.stringify(title ?? '')}`;
  const when = localTime(messages[0]?.createdAt ?? 0, attempt.timeZone);

  const lines = messages.map(({ role, authorName, text }) => {
    const speaker = role === 'agent' ? 'You' : (authorName ?? 'Message');
    return `${speaker}: ${excerptOf(text, query)}`;
  });
  return [`[${when}, in ${isHere ? 'this chat' : elsewhere}]`, ...lines].join('\n');
}

/** The part of a long message that best matches, or else its beginning. */
function excerptOf(text: string, query: string): string {
  if (text.length <= EXCERPT_CHARS) return text;

  // They overlap, so that no word is cut in all of them.
  const starts = Array.from(
    { length: Math.ceil((2 * text.length) / EXCERPT_CHARS) - 1 },
    (_, at) => (at * EXCERPT_CHARS) / 2,
  );
  const partAt = (start: number): string => text.slice(start, start + EXCERPT_CHARS);
  const [found = 0] = new Ranking(starts, partAt).byQuery(query).best(1);

  // A match may lie at either end of its part, and what it is about just beyond.
  const start = Math.max(found - EXCERPT_CHARS / 4, 0);
  const end = found + EXCERPT_CHARS * 1.25;
  return storable(`${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`);
}
