import { useMemo, useSyncExternalStore } from 'react';
import { useMe } from '../api/session.ts';
import { Store } from './store.ts';
import { readStored, writeStored } from './stored.ts';

/** One piece of unsent work. `undefined` is nothing typed. */
export interface Kept<Value> {
  get(): Value | undefined;
  set(value: Value | undefined): void;
}

/** By key. They hold the text for as long as the tab lives, even where the browser refuses to store it. */
const stores = new Map<string, Store<unknown>>();

addEventListener('storage', (event) => {
  for (const [key, store] of stores) if (event.key?.endsWith(key)) store.set(read(key));
});

function read(key: string): unknown {
  try {
    return JSON.parse(readStored(key) ?? '');
  } catch {
    return undefined;
  }
}

function storeOf<Value>(key: string): Store<Value | undefined> {
  if (!stores.has(key)) stores.set(key, new Store(read(key)));
  return stores.get(key) as Store<Value | undefined>;
}

/**
 * What someone has typed and the server does not have yet. It outlasts a move to another page and a reload, all of
 * that person's tabs share it, and signing out drops it. It is stored as plain JSON, so never give it a secret.
 */
export function useKept<Value>(name: string): [Value | undefined, Kept<Value>] {
  const userId = useMe().id;
  const { subscribe, get } = storeOf<Value>(keyOf(userId, name));
  return [useSyncExternalStore(subscribe, get), useMemo(() => keptOf<Value>(userId, name), [userId, name])];
}

/** The same outside a component, for work that goes on after its page is left. */
export function keptOf<Value>(userId: string, name: string): Kept<Value> {
  const key = keyOf(userId, name);
  const store = storeOf<Value>(key);
  return {
    get: store.get,
    set(value) {
      writeStored(key, JSON.stringify(value));
      store.set(value);
    },
  };
}

function keyOf(userId: string, name: string): string {
  return `kept ${userId} ${name}`;
}
