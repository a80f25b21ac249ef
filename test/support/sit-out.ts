import { expect } from 'vitest';
import { SECOND_MS } from '../../src/base/clock.ts';
import type { Api } from './api.ts';
import type { ManualClock } from './clock.ts';

/** Lets the turn's next wait run out, and returns how many seconds that was. */
export async function sitOut(api: Api, clock: ManualClock, turn: string) {
  const until = async () => Date.parse((await api.turn(turn)).waitingFor?.until ?? '');
  await expect.poll(until).toBeGreaterThan(clock.now());

  const waitMs = (await until()) - clock.now();
  clock.advance(waitMs);
  return waitMs / SECOND_MS;
}
