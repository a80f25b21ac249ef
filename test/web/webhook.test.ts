import { expect, test } from 'vitest';
import { withHook } from '../features/webhooks/rig.ts';
import { describeInBrowser, expectAccessible } from './support.ts';
import { press, shows } from './user.ts';

describeInBrowser("A webhook's page", (open) => {
  test('shows deliveries as they come, tries expressions on one, and saves them', async () => {
    const server = await withHook({ when: "body.status == 'firing'" });
    const page = await open(server, '/settings?tab=connections', { expectedErrors: /status of 400/ });
    await page.getByRole('link', { name: 'Deliveries and settings of alerts' }).click();
    await page.getByText('No deliveries yet').waitFor();

    await server.send({ status: 'firing', host: 'db-1', title: 'Disk full' });
    await server.send({ status: 'pending', host: 'db-2', title: '<img src=x onerror=alert(1)>' });
    const rowOf = (number: number) => page.getByRole('listitem').filter({ hasText: `Delivery ${number}` });
    await shows(rowOf(1), 'Answered');
    await shows(rowOf(2), 'Dropped');

    await rowOf(2).getByRole('button').click();
    const trial = page.getByRole('region', { name: 'Trial' });
    await shows(trial, 'It would not reach the agent.');
    await trial.getByLabel('When').fill('status');
    await shows(trial, 'Write body.status');

    await trial.getByLabel('When').fill("body.status != 'resolved'");
    await trial.getByLabel('Select').fill('body.title');
    await trial.getByLabel('Subject').fill('body.host');
    await shows(trial, 'in the chat for “db-2”');
    await shows(trial.getByRole('figure'), '<img src=x onerror=alert(1)>');
    await expectAccessible(page);

    await page.getByLabel('Batch, in seconds').fill('30');
    await press(page, 'Send to the agent anyway');
    await shows(rowOf(2), 'Answered');
    await press(page, 'Save webhook');
    await expect
      .poll(() => server.api.get(`hooks/${server.hook.id}`))
      .toMatchObject({
        when: "body.status != 'resolved'",
        subject: 'body.host',
        batchSeconds: 30,
        isSigned: false,
      });
  });
});
