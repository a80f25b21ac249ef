import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { helperWith } from '../features/plans/rig.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible, PHONE } from './support.ts';
import { press, shows } from './user.ts';

/** Helper has a daily plan whose one run cost $0.50, and Clerk has answered on a model of unknown price. */
async function withSpending() {
  const files = { ...helperWith('GOAL Help.'), 'agents/clerk.book': 'Clerk\nMODEL gemini-of-tomorrow\n' };
  const server = await testServer({ files });
  const { api, model } = server;

  model.usage = { prompt_tokens: 100, completion_tokens: 5, cost: 0.5 };
  const plan = await api.post('agents/helper/plans', {
    message: 'Check the build.',
    schedule: 'every 24 hours',
  });
  await api.ended((await api.post(`plans/${plan.id}/run`)).turnId);
  model.usage = { prompt_tokens: 10_000, completion_tokens: 0 };
  await api.ask(await api.newChat('clerk'), 'Hello');
  return server;
}

describeInBrowser('Spending', (open) => {
  test('is broken down, exported and forecast, and a budget is set from there', async () => {
    const server = await withSpending();
    const page = await open(server, '/activity/spending');
    const spending = page.getByRole('region', { name: 'Spent so far' });
    await shows(spending, /Helper.*\$0\.50.*Clerk\s+Price unknown.*\$0\.15.*\$0\.65 in all/s);
    await shows(page.getByRole('region', { name: 'Forecast' }), /Helper: Check the build\.\s+30\s+\$15\.00/);
    await expectAccessible(page);

    await press(page, 'Set a budget for Helper');
    await page.getByLabel('Amount').fill('20');
    await press(page, 'Save budget');
    await expect
      .poll(() => readFileSync(join(server.dir, 'agents/helper.book'), 'utf8'))
      .toContain('\nBUDGET $20 per month\n');

    await page.getByLabel('Add up by').selectOption('person');
    await shows(spending, /Person.*admin.*\$0\.65/s);
    const download = page.waitForEvent('download');
    await spending.getByRole('link', { name: 'CSV' }).click();
    expect(await text(await (await download).createReadStream())).toContain(',admin,');
  });

  test("fits a phone, where an agent's budget is changed and removed", async () => {
    const server = await withSpending();
    await server.api.ok('PUT', 'agents/helper/budgets', { amount: 2, unit: 'dollars', period: 'week' });
    const page = await open(server, '/agents/helper/activity/spending', PHONE);
    const budgets = page.getByRole('region', { name: 'Budgets' });
    await shows(budgets, '$0.50 of $2.00 a week');
    await shows(page.getByRole('region', { name: 'Spent so far' }), 'Check the build.');
    for (const table of await page
      .getByRole('region', { name: /Spent so far|Forecast/ })
      .getByRole('table')
      .all()) {
      expect((await table.boundingBox())?.width).toBeLessThan(PHONE.viewport.width - 32);
    }

    await press(page, 'Change the budget in dollars per week');
    expect(await page.getByLabel('Amount').inputValue()).toBe('2');
    await page.getByLabel('Amount').clear();
    await press(page, 'Save budget');
    await shows(budgets, 'Server default');
  });

  test('of a new plan is forecast before it is saved', async () => {
    const page = await open(await withSpending(), '/plans');
    await press(page, 'New plan');
    await press(page, 'every 6 hours');
    const preview = page.getByRole('region', { name: 'Preview' });

    await page.getByRole('dialog').getByLabel('Agent').selectOption({ label: 'Clerk' });
    await shows(preview, /120 runs in the next 30 days\s+The cost is unknown/);
    await page.getByRole('dialog').getByLabel('Agent').selectOption({ label: 'Helper' });
    await shows(preview, "About $60.00, going by the agent's other plans.");
  });
});
