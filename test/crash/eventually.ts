import { setTimeout as delay } from 'node:timers/promises';

/** Says whether it came about in time. */
export async function eventually(isDone: () => Promise<boolean> | boolean, withinMs: number) {
  for (const deadline = Date.now() + withinMs; Date.now() < deadline; await delay(100)) {
    if (await isDone()) return true;
  }
  return false;
}
