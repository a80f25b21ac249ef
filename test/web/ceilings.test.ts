import { expect, test } from 'vitest';
import { callTool } from '../support/model.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible } from './support.ts';

describeInBrowser('ceilings', (open) => {
  test('an admin sets them, lets a stopped turn go on, and raises one from its notice', async () => {
    const server = await testServer({
      script: ({ toolResults }) => (toolResults.length < 3 ? callTool('plan_list', {}) : 'All done.'),
    });
    const { api, model } = server;
    model.usage = { prompt_tokens: 10, completion_tokens: 5, cost: 2 };

    const page = await open(server, '/settings?tab=limits');
    const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
    await page.getByLabel('Dollars a turn').fill('3.50');
    await page.getByLabel('Dollars a month', { exact: true }).fill('10');
    await page.getByLabel('Percent of a subscription').fill('');
    await press('Save ceilings');
    await expect
      .poll(() => api.get('limits'))
      .toMatchObject({ usdPerTurn: 3.5, usdPerMonth: 10, unattendedWindowPercent: null });

    await api.send(await api.newChat(), 'Go.');
    await page.goto('/');
    await page.getByText('A turn of Helper waits for you').waitFor();
    await page.getByRole('link', { name: 'Open chat' }).click();
    await page.getByRole('button', { name: 'Cancel' }).waitFor();
    await page.getByText('This turn stopped after spending $4').waitFor();
    await press('Let it go on');
    await page.getByText('All done.').first().waitFor();

    await page.goto('/');
    const notice = page.getByText("The server has spent $8.00 of this month's $10.00");
    await notice.waitFor();
    await expectAccessible(page);
    await press('Raise the ceiling');
    await press('Raise');
    await notice.waitFor({ state: 'detached' });
    expect(await api.get('limits')).toMatchObject({ usdPerMonth: 15 });
  });
});
