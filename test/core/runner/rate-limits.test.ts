import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { classifyModelError } from '../../../src/harness/model-error.ts';
import { ManualClock } from '../../support/clock.ts';
import { callTool } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';
import { sitOut } from '../../support/sit-out.ts';
import { nudge } from '../../support/unattended.ts';

const OF_MINUTE = 'GenerateRequestsPerMinutePerProjectPerModel-FreeTier';
const OF_DAY = 'GenerateRequestsPerDayPerProjectPerModel-FreeTier';

/** Google words both limits alike, and names a short wait for both. */
const quota = (quotaIds: string[], { limit = 5, wait = '\nPlease retry in 41s.' } = {}) => ({
  status: 429,
  body: {
    error: {
      code: 429,
      status: 'RESOURCE_EXHAUSTED',
      message: `You exceeded your current quota, please check your plan and billing details.\n* Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: ${limit}, model: flash${wait}`,
      details: [{ violations: quotaIds.map((quotaId) => ({ quotaId })) }],
    },
  },
});

test.each([
  ['a minute', quota([OF_MINUTE]), { kind: 'rate-limit', retryAt: 41_000 }],
  ['a minute, with no wait', quota([OF_MINUTE], { wait: '' }), { kind: 'rate-limit', retryAt: MINUTE_MS }],
  ['a day', quota([OF_DAY]), { kind: 'usage-limit' }],
  ['both', quota([OF_MINUTE, OF_DAY]), { kind: 'usage-limit' }],
  ['nothing a minute', quota([OF_MINUTE], { limit: 0 }), { kind: 'misconfigured' }],
])("Google's quota of %s is told from the others", (_, { status, body }, verdict) => {
  expect(classifyModelError({ status, text: JSON.stringify(body) }, 0)).toMatchObject(verdict);
});

test.each(['person', 'webhook'])(
  "a %s's turn of many steps waits out each minute's limit, and spends no attempt",
  async (source) => {
    const clock = new ManualClock();
    let requests = 0;
    const { api, model } = await testServer({
      clock,
      maxAttempts: 1,
      script({ toolResults: { length } }) {
        if (requests++ % 3 === 0) return quota([OF_MINUTE]);
        return length < 7 ? callTool('memory_write', { text: `Fact ${length}` }) : 'Done.';
      },
    });
    const turn = source === 'person' ? await api.send(await api.newChat(), 'Learn.') : await nudge(api);

    for (const refused of [0, 3, 6, 9]) {
      await model.request(refused);
      expect(await sitOut(api, clock, turn)).toBe(41);
    }
    expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
    expect((await api.get('server')).holds).toEqual([]);
  },
);

test('a person is not kept waiting for ever by a limit that never lifts', async () => {
  const clock = new ManualClock();
  const { api, model } = await testServer({ clock, maxAttempts: 1, script: () => quota([OF_MINUTE]) });
  const turn = await api.send(await api.newChat(), 'Hello');

  for (let waits = 0; waits < 20; waits++) await sitOut(api, clock, turn);
  expect(await api.ended(turn)).toMatchObject({ state: 'failed', error: { code: 'rate_limit' } });
  expect(model.requests).toHaveLength(21);
});
