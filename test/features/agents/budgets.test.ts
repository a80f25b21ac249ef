import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withBudget } from '../../../src/book/budget-edit.ts';
import { testServer } from '../../support/server.ts';
import { nudge } from '../../support/unattended.ts';

const MONTHLY = { amount: 7.5, unit: 'dollars', period: 'month' } as const;
const LINE = 'BUDGET $7.50 per month';

test.each([
  ['A\n\nGOAL Help.', `A\n\nGOAL Help.\n\n${LINE}\n`],
  ['A\nBUDGET 5 usd/month\nGOAL Help.\n', `A\n${LINE}\nGOAL Help.\n`],
  ['A\nBUDGET\n$1 per month\nBUDGET $2 per month\n', `A\n${LINE}\n`],
  ['A\nBUDGET $1 per day\nGOAL Help.\n', `A\nBUDGET $1 per day\n${LINE}\nGOAL Help.\n`],
  ['A\nGOAL Help.\n\nCLOSED\n', `A\nGOAL Help.\n\n${LINE}\n\nCLOSED\n`],
  ['A\nNOTE\n```\nBUDGET $1 per month\n```\n', `A\nNOTE\n\`\`\`\nBUDGET $1 per month\n\`\`\`\n\n${LINE}\n`],
  ['A\ngoal Help.\n', undefined],
  ['A\nNOTE\n```\nNever closed\n', undefined],
])('a budget is set in %j, and nothing else changes', (source, expected) => {
  expect(withBudget(source, MONTHLY)).toBe(expected);
});

test('setting a budget edits the book, and lets what waited go at once', async () => {
  const { api, dir } = await testServer({
    files: { 'agents/helper.book': 'Helper\r\nBUDGET 0 turns per day\r\n' },
  });
  const set = (edit: object) => api.ok('PUT', 'agents/helper/budgets', edit);
  const book = () => readFileSync(join(dir, 'agents/helper.book'), 'utf8');
  const turnId = await nudge(api);
  await api.until(turnId, { waitingFor: { kind: 'budget' } });

  await set({ amount: 1, unit: 'turns', period: 'day' });
  await set({ amount: 200_000, unit: 'tokens', period: 'turn' });
  expect(book()).toBe('Helper\r\nBUDGET 1 turn per day\r\nBUDGET 200,000 tokens per turn\r\n');
  expect(await api.ended(turnId)).toMatchObject({ state: 'answered' });

  await set({ amount: null, unit: 'turns', period: 'day' });
  expect(await api.get('agents/helper/budgets')).toMatchObject({
    items: [{ isDefault: true }],
    perTurn: [{ amount: 200_000, unit: 'tokens' }],
  });
});

test('an edit that would not take effect is refused, and the book is left alone', async () => {
  const files = {
    'agents/base.book': 'Base\nBUDGET $1 per month\n',
    'agents/helper.book': 'Helper\nFROM {Base}\n',
  };
  const { api, dir, write } = await testServer({ files });
  const refusal = async (edit: object) =>
    (await api.call('PUT', 'agents/helper/budgets', { ...MONTHLY, ...edit })).body?.error.message;

  expect(await refusal({ amount: null })).toContain('Change it there');
  expect(await refusal({ unit: 'turns' })).toContain('whole numbers');
  expect(await refusal({ amount: 0, period: 'turn' })).toContain('above zero');
  expect(readFileSync(join(dir, 'agents/helper.book'), 'utf8')).toBe(files['agents/helper.book']);
  expect(await refusal({})).toBeUndefined();

  await write({ 'agents/helper.book': 'Helper\nBUDGET plenty\n' });
  expect(await refusal({})).toContain('Mend the book first');
});
