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

/** Lets an upper folder react to a lower one, inside the same transaction. */
export interface Hook<Payload, Result = void> {
  readonly name: string;
  readonly [payloadType]?: HookHandler<Payload, Result>;
}

export type HookHandler<Payload, Result> = (tx: Tx, payload: Payload) => Promise<Result> | Result;

export function hook<Payload, Result = void>(name: string): Hook<Payload, Result> {
  return { name };
}
