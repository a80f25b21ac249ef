import { expect, test } from 'vitest';
import { findGrowth } from './growth.ts';
import { soak, type Week } from './soak.ts';

test('two days of the soak run do every kind of work, through an outage, a limit and a restart', async () => {
  const { weeks, faults } = await soak(2);

  expect(faults).toEqual([]);
  expect(weeks).toMatchObject([{ days: 2, tokensPerWakeUp: expect.toSatisfy((tokens) => tokens > 1000) }]);
  // The quiet wake-ups are still there, and are told from the reports.
  const { bytes = 0, surplus = 0 } = weeks[0]?.disk.get('messages') ?? {};
  expect(surplus).toBeGreaterThan(0);
  expect(surplus).toBeLessThan(bytes);
});

test('the soak run passes what fills up during its stated life, and fails what goes on growing', () => {
  const weeks = (leak: number): Week[] =>
    Array.from({ length: 12 }, (_, index) => {
      const days = 7 * (index + 1);
      const figure = (index === 0 ? 500 : 1000) + leak * days;
      const surplus = 1000 * Math.min(days, 30) + 100 * leak * days;
      const disk = new Map([['toolCalls', { bytes: 5000 * days, surplus, lifeDays: 30 }]]);
      return { days, turns: 300, tokensPerWakeUp: figure, cpuMsPerTurn: figure, memoryBytes: figure, disk };
    });

  expect([...findGrowth(weeks(0))]).toEqual([]);
  expect([...findGrowth(weeks(10))].map((violation) => violation.split(' ')[0])).toEqual([
    'tokensPerWakeUp',
    'cpuMsPerTurn',
    'memoryBytes',
    'toolCalls',
  ]);
});
