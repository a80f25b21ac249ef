import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../src/base/clock.ts';
import { Loop } from '../../src/base/loop.ts';
import { ManualClock } from '../support/clock.ts';
import { silentLogger } from '../support/log.ts';

test('a round in which the clock jumped past its rest is followed by another at once', async () => {
  const clock = new ManualClock();
  let rounds = 0;
  const loop = new Loop('Counting', { clock, log: silentLogger }, async () => {
    if (++rounds === 1) clock.advance(MINUTE_MS);
    return MINUTE_MS;
  });

  loop.wake();
  await expect.poll(() => rounds).toBe(2);
  await loop.stop();
});
