import { useEffect, useState } from 'react';
import type { ListedMessage, Page } from '../../../../src/api.ts';
import { ApiError, api, withQuery } from '../../api/client.ts';
import { followChat, useIsConnected } from '../../live/live.ts';
import { type Exchange, withEvent, withPage } from './exchanges.ts';

/** More than the events by which a search's cursor is past its hit. */
const FIRST_PAGE = 26;
const OLDER_PAGE = 60;

export interface Transcript {
  exchanges: Exchange[];
  /** The cursor of the messages before these. */
  older: string | null;
  /** The event with which an outcome last came, or at which the chat was opened. */
  settledAt: number;
}

interface Reading {
  data: Transcript | undefined;
  error: Error | null;
  refetch(): void;
  readOlder(): Promise<void>;
}

function readPage(
  chatId: string,
  limit: number,
  cursor?: string | null,
): Promise<Page<ListedMessage> & { lastEventId: number }> {
  return api.get(withQuery(`chats/${chatId}/messages`, { order: 'newest', limit, cursor }));
}

/** A chat's newest messages, kept current; or from a cursor, older ones as they stand. With no chat, none. */
export function useTranscript(chatId: string | undefined, cursor?: string): Reading {
  const [data, setData] = useState<Transcript | undefined>(
    chatId ? undefined : { exchanges: [], older: null, settledAt: 0 },
  );
  const [error, setError] = useState<Error | null>(null);
  const [readings, setReadings] = useState(0);
  const refetch = (): void => setReadings((count) => count + 1);

  useEffect(() => {
    let isCurrent = true;
    let unfollow: (() => void) | undefined;

    async function read(): Promise<void> {
      if (!chatId) return;

      const { items, next, lastEventId } = await readPage(chatId, FIRST_PAGE, cursor);
      if (!isCurrent) return;

      setError(null);
      setData({ exchanges: withPage([], items), older: next, settledAt: lastEventId });
      if (cursor) return;

      unfollow = followChat(chatId, lastEventId, (event) => {
        if (event.type === 'reset') return refetch();
        // A reminder comes as a message alone, since its turn is in the goal chat.
        const isOutcome =
          event.type === 'turn'
            ? event.data.endedAt !== null
            : event.type === 'message' && event.data.role !== 'user';
        const settled = isOutcome && !!event.id && { settledAt: event.id };
        setData((known) => known && { ...known, ...settled, exchanges: withEvent(known.exchanges, event) });
      });
    }

    read().catch((failure) => {
      if (!isCurrent) return;
      setData(undefined);
      setError(failure);
    });
    return () => {
      isCurrent = false;
      unfollow?.();
    };
  }, [chatId, cursor, readings]);

  const isConnected = useIsConnected();
  const mayMend = isConnected && error instanceof ApiError && error.isPassing;
  useEffect(() => {
    if (mayMend) setReadings((count) => count + 1);
  }, [mayMend]);

  async function readOlder(): Promise<void> {
    if (!chatId) return;

    const { items, next } = await readPage(chatId, OLDER_PAGE, data?.older);
    setData((known) =>
      known && known.older === data?.older
        ? { ...known, exchanges: withPage(known.exchanges, items), older: next }
        : known,
    );
  }

  return { data, error, refetch, readOlder };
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
