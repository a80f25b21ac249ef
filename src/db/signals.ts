import type { Tx } from './database.ts';

declare const payloadType: unique symbol;

/**
 * News for every node, sent after a commit. It only makes things quicker: a listener must be able to find the
 * same in the database. Between nodes, a payload too large to send arrives as `undefined`.
 */
export interface Topic<Payload = void> {
  readonly name: string;
  readonly [payloadType]?: Payload;
}

export function topic<Payload = void>(name: string): Topic<Payload> {
  return { name };
}

/** This node or another was cut off for a while, so any news may have been missed. */
export const reconnected = topic('reconnected');
/** It was this node. */
export const rejoined = topic('rejoined');

/** Lets an upper folder watch a lower one, inside the same transaction. It cannot stop what it watches. */
export interface Hook<Payload> {
  readonly name: string;
  readonly [payloadType]?: HookHandler<Payload>;
}

export type HookHandler<Payload> = (tx: Tx, payload: Payload) => Promise<void> | void;

export function hook<Payload>(name: string): Hook<Payload> {
  return { name };
}

export interface Handler {
  hook: Hook<never>;
  handle: HookHandler<never>;
}

export function on<Payload>(hook: Hook<Payload>, handle: HookHandler<Payload>): Handler {
  return { hook: { name: hook.name }, handle };
}
