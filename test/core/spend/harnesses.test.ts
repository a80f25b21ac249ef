import { expect, test } from 'vitest';
import { isoTime } from '../../../src/base/clock.ts';
import { helperWith } from '../../features/plans/rig.ts';
import type { Subject } from '../../harness/rig.ts';
import { serverOn } from '../../harness/server-on.ts';
import { claude, codex } from '../../harness/subjects.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { nudge } from '../../support/unattended.ts';

/** Each call of the mock reads 100 tokens, and so costs $0.27. */
const bookOf = (model = 'default', budget = 1) =>
  helperWith(`MODEL ${model} price=2700/0\nPERMISSIONS full\nBUDGET $${budget} per day`);

const withKey = (subject: Subject): Subject =>
  subject === claude
    ? { ...claude, environment: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy' }) }
    : subject;

for (const subject of [claude, codex]) {
  describeWith(`A budget on ${subject.name}`, testBinary(subject.program), () => {
    describeWith('behind the gateway', bubblewrap, () => {
      test('stops a loop before the call that has no room, and the conversation then goes on', async () => {
        const { server, model, api } = await serverOn(withKey(subject), {
          files: bookOf(subject.model),
          sandbox: 'on',
        });
        model.will(() => subject.shell(`echo step-$((100 + ${model.requests.length}))`));

        const turn = await nudge(api);
        expect(await api.until(turn, { waitingFor: { kind: 'budget' } })).toMatchObject({
          usage: { costUsd: expect.closeTo(1.08) },
          toolCalls: Array(4).fill({ state: 'done' }),
        });
        expect(model.requests).toHaveLength(4);

        model.will('Done.');
        await server.write(bookOf(subject.model, 2));
        expect(await api.ended(turn)).toMatchObject({
          state: 'answered',
          usage: { costUsd: expect.closeTo(1.35) },
        });
        expect(model.requests).toHaveLength(5);
        expect(model.heard).toMatch(/"type":"(tool_result|function_call_output)".*step-104/);
      });
    });

    test('stops a loop whose calls it cannot see within one call, and the conversation then goes on', async () => {
      const { server, model, api } = await serverOn(subject, { files: bookOf(subject.model) });
      model.will(async ({ closed }) => {
        // A real model takes seconds. This one must not win the race with the stop by answering at once.
        if (model.requests.length > 4) await closed;
        return subject.shell(`echo step-$((100 + ${model.requests.length}))`);
      });

      const turn = await nudge(api);
      await api.until(turn, { waitingFor: { kind: 'budget' }, usage: { costUsd: expect.closeTo(1.08) } });
      expect(model.requests.length).toBeLessThanOrEqual(5);

      model.will('Done.');
      await server.write(bookOf(subject.model, 2));
      expect(await api.ended(turn)).toMatchObject({
        state: 'answered',
        usage: { costUsd: expect.closeTo(1.35) },
      });
      expect(model.heard).toMatch(/step-101.*step-102.*step-103/);
      expect(model.heard).toMatch(/"type":"(tool_result|function_call_output)"/);
    });
  });
}

describeWith('A subscription', testBinary(claude.program), () => {
  test('has estimates that no ceiling in dollars counts, and keeps the last of its window for people', async () => {
    const clock = new ManualClock(isoTime(Date.now()));
    const { model, api } = await serverOn(claude, { clock, model: 'claude-sonnet-4-5' });
    const resetsAt = Math.ceil(Date.now() / 1000) + 3600;
    const use = (share: number) =>
      Object.assign(model.headers, {
        'anthropic-ratelimit-unified-status': 'allowed',
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
        'anthropic-ratelimit-unified-reset': String(resetsAt),
        'anthropic-ratelimit-unified-5h-utilization': String(share),
        'anthropic-ratelimit-unified-5h-reset': String(resetsAt),
      });
    await api.ok('PATCH', 'limits', { usdPerTurn: 1e-6, usdPerMonth: 1e-6 });

    use(0.79);
    // 100 tokens in and 10 out, at $3 and $15.
    const usage = { costUsd: expect.closeTo(0.00045, 6), estimate: 'subscription' };
    expect(await api.ended(await nudge(api))).toMatchObject({ state: 'answered', usage });
    use(0.8);
    expect(await api.ended(await nudge(api))).toMatchObject({ state: 'answered' });

    const turn = await nudge(api);
    await api.until(turn, { waitingFor: { kind: 'budget', until: isoTime(resetsAt * 1000) } });
    await api.ask(await api.newChat(), 'Are you there?');
    expect(model.requests).toHaveLength(3);

    await api.ok('PATCH', 'limits', { unattendedWindowPercent: 90 });
    expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  });
});
