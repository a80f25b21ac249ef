import { randomUUID } from 'node:crypto';

/** A version 7 UUID. It begins with the time, so new rows land together at the end of an index. */
export function newId(): string {
  const time = Date.now().toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}
