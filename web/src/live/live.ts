import type { Query } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import type { Subject } from '../../../src/api.ts';
import { proof } from '../api/proof.ts';
import { queryClient } from '../api/queries.ts';
import { Store } from '../ui/store.ts';
import { Hub } from './hub.ts';
import type { ChatEvent, FromTab, ToTab } from './protocol.ts';

const REFRESH_PAUSE_MS = 400;
const SUBJECTS = Object.keys({
  agents: true,
  turns: true,
  chats: true,
  approvals: true,
  plans: true,
  server: true,
  webhooks: true,
  knowledge: true,
  changes: true,
  marks: true,
  previews: true,
  channels: true,
  errands: true,
} satisfies Record<Subject, true>) as Subject[];

interface Follower {
  chatId: string;
  after: number;
  onEvent(event: ChatEvent): void;
}

const followers = new Set<Follower>();
const isConnected = new Store(true);
const changed = new Set<Subject>();
let isRefreshing = false;
let hasNews = false;
let hasConnected = false;
let port: MessagePort | undefined;

/** Joins the browser's event stream, for as long as this page lasts. */
export function goLive(): void {
  if (port) return;

  port = openPort();
  port.onmessage = ({ data }: MessageEvent<ToTab>) => receive(data);
  addEventListener('pagehide', () => port?.postMessage({ type: 'leave' } satisfies FromTab));
  addEventListener('pageshow', ({ persisted }) => persisted && announce());
  addEventListener('online', announce);
  document.addEventListener('visibilitychange', () => void refresh());
  announce();
}

export function useIsConnected(): boolean {
  return useSyncExternalStore(isConnected.subscribe, isConnected.get);
}

/** Gives each stored event after the one named, once and in order, and live text. Returns the function that stops. */
export function followChat(chatId: string, after: number, onEvent: Follower['onEvent']): () => void {
  const follower = { chatId, after, onEvent };
  followers.add(follower);
  announce();

  return () => {
    followers.delete(follower);
    announce();
  };
}

/** A browser with no shared workers gets a stream for each tab. */
function openPort(): MessagePort {
  if ('SharedWorker' in globalThis) return new SharedWorker(new URL('./worker.ts', import.meta.url)).port;

  const { port1, port2 } = new MessageChannel();
  new Hub().add(port1);
  return port2;
}

function announce(): void {
  // Of two followers of one chat, the one that is further behind comes later, and counts.
  const chats = [...followers].sort((a, b) => b.after - a.after);
  port?.postMessage({
    type: 'follow',
    proof: proof(),
    chats: chats.map(({ chatId, after }) => [chatId, after]),
  } satisfies FromTab);
}

function receive(message: ToTab): void {
  switch (message.type) {
    case 'status':
      if (message.isConnected && !isConnected.get()) void queryClient.invalidateQueries();
      // The page did not wait for the stream to begin reading.
      else if (message.isConnected && !hasConnected) receive({ type: 'changed', subjects: SUBJECTS });

      hasConnected ||= message.isConnected;
      isConnected.set(message.isConnected);
      break;
    case 'changed':
      for (const subject of message.subjects) changed.add(subject);
      hasNews = true;
      void refresh();
      break;
    case 'chat':
      for (const follower of [...followers]) deliver(follower, message.event);
  }
}

function deliver(follower: Follower, event: ChatEvent): void {
  if (event.chatId !== follower.chatId) return;
  if (event.type !== 'reset' && event.id !== null && event.id !== follower.after + 1) return;

  follower.after = event.id ?? follower.after;
  follower.onEvent(event);
}

/** Reads again what has changed: one round at a time however busy the server is, and little while hidden. */
async function refresh(): Promise<void> {
  if (isRefreshing) return;

  isRefreshing = true;
  while (hasNews || (changed.size > 0 && !document.hidden)) {
    const subjects = new Set(document.hidden ? [] : changed);
    for (const subject of subjects) changed.delete(subject);
    hasNews = false;

    const predicate = ({ meta }: Query): boolean =>
      !!(meta?.isAlwaysCurrent || meta?.refreshOn?.some((subject) => subjects.has(subject)));
    // A first reading that is under way may be from before the change, yet would be taken for the new one.
    await queryClient.refetchQueries({ predicate, fetchStatus: 'fetching' }, { cancelRefetch: false });
    await queryClient.invalidateQueries({ predicate });
    await new Promise((resolve) => setTimeout(resolve, REFRESH_PAUSE_MS));
  }
  isRefreshing = false;
}
