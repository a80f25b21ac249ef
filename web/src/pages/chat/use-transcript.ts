import { useEffect, useState } from 'react';
import { flushSync } from 'react-dom';
import type { TranscriptPage } from '../../../../src/api.ts';
import { ApiError, api, withQuery } from '../../api/client.ts';
import { followChat, useIsConnected } from '../../live/live.ts';
import { type Exchange, withEvent, withPage } from './exchanges.ts';

const FIRST_PAGE = 26;
const FURTHER_PAGE = 60;

export type Side = 'older' | 'newer';

/** A stretch of a chat. `older` and `newer` are the positions at which it ends, where the chat goes on beyond them. */
export interface Transcript extends Pick<TranscriptPage, Side> {
  exchanges: Exchange[];
  /** The event with which an outcome last came, or at which the chat was opened. */
  settledAt: number;
}

interface Reading {
  data: Transcript | undefined;
  error: Error | null;
  refetch(): void;
  readOn(side: Side): Promise<void>;
}

function readPage(
  chatId: string | undefined,
  query: { limit: number; around?: string; before?: number | null; after?: number | null },
): Promise<TranscriptPage> {
  return api.get(withQuery(`chats/${chatId}/transcript`, query));
}

/** Events tell of turns anywhere in the chat. Those beyond the stretch are kept out of sight until it reaches them. */
function withinBounds(known: Transcript): Transcript {
  const { exchanges, older, newer } = known;
  const isWithin = ({ position }: Exchange): boolean =>
    position >= (older ?? 0) && position <= (newer ?? position);
  return { ...known, exchanges: exchanges.filter(isWithin) };
}

/** The end of a chat, or the place of a message or turn in it, kept current. With no chat, nothing. */
export function useTranscript(chatId: string | undefined, soughtId?: string): Reading {
  const [known, setKnown] = useState<Transcript | undefined>(
    chatId ? undefined : { exchanges: [], older: null, newer: null, settledAt: 0 },
  );
  const [error, setError] = useState<Error | null>(null);
  const [readings, setReadings] = useState(0);
  const refetch = (): void => setReadings((count) => count + 1);

  useEffect(() => {
    let isCurrent = true;
    let unfollow: (() => void) | undefined;

    async function read(): Promise<void> {
      if (!chatId) return;

      const { items, older, newer, lastEventId } = await readPage(chatId, {
        limit: FIRST_PAGE,
        around: soughtId,
      });
      if (!isCurrent) return;

      setError(null);
      setKnown({ exchanges: withPage([], items), older, newer, settledAt: lastEventId });

      unfollow = followChat(chatId, lastEventId, (event) => {
        if (event.type === 'reset') return refetch();
        // A reminder comes as a message alone, since its turn is in the goal chat.
        const isOutcome =
          event.type === 'turn'
            ? event.data.endedAt !== null
            : event.type === 'message' && event.data.role !== 'user';
        const settled = isOutcome && !!event.id && { settledAt: event.id };
        setKnown((was) => was && { ...was, ...settled, exchanges: withEvent(was.exchanges, event) });
      });
    }

    read().catch((failure) => {
      if (!isCurrent) return;
      setKnown(undefined);
      setError(failure);
    });
    return () => {
      isCurrent = false;
      unfollow?.();
    };
  }, [chatId, soughtId, readings]);

  const isConnected = useIsConnected();
  const mayMend = isConnected && error instanceof ApiError && error.isPassing;
  useEffect(() => {
    if (mayMend) setReadings((count) => count + 1);
  }, [mayMend]);

  function add({ items }: TranscriptPage, bound?: Partial<Transcript>): void {
    setKnown((was) => was && { ...was, ...bound, exchanges: withPage(was.exchanges, items) });
  }

  // An old turn that is retried elsewhere moves to the end, and its event does not carry its message.
  const data = known && withinBounds(known);
  const strayId = data?.exchanges.find(({ turn, question }) => turn && !question)?.id;
  useEffect(() => {
    if (strayId && isConnected) readPage(chatId, { limit: 1, around: strayId }).then(add, refetch);
  }, [chatId, strayId, isConnected]);

  async function readOn(side: Side): Promise<void> {
    const from = side === 'older' ? { before: known?.older } : { after: known?.newer };
    const page = await readPage(chatId, { limit: FURTHER_PAGE, ...from });
    // The scroller can keep its place only if one end grows at a time.
    flushSync(() => add(page, { [side]: page[side] }));
  }

  return { data, error, refetch, readOn };
}

/** Marks a chat read up to an event, as soon as someone can see it. */
export function useMarkRead(chatId: string | undefined, eventId: number | undefined): void {
  useEffect(() => {
    const mark = (): void => {
      // If this fails, the chat only stays in the inbox.
      if (eventId && !document.hidden) api.post(`chats/${chatId}/read`, { eventId }).catch(() => {});
    };
    mark();
    document.addEventListener('visibilitychange', mark);
    return () => document.removeEventListener('visibilitychange', mark);
  }, [chatId, eventId]);
}
