import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HOUR_MS } from '../../src/base/clock.ts';
import { ManualClock } from '../support/clock.ts';
import { addPerson } from '../support/people.ts';
import { freePort } from '../support/port.ts';
import { testServer } from '../support/server.ts';
import { OUTAGE } from '../support/unattended.ts';
import { describeInBrowser, expectAccessible } from './support.ts';
import { press, say, shows } from './user.ts';

const BAD_KEY = { status: 401, body: { error: { message: 'Incorrect API key provided' } } };

describeInBrowser('what the pages say', (open) => {
  test('follows a pause, a spent budget and a hold, in the reader’s zone and with advice they can follow', async () => {
    const clock = new ManualClock('2027-01-04T08:00:00Z');
    const server = await testServer({
      clock,
      files: { 'agents/helper.book': 'Helper\n\nMODEL mock price=200000/0\nBUDGET $2 per month\n' },
      script: () => '## Sums\n\n- **Bold**: 2 * 3 is [six](https://example.com/six)',
    });
    const { api, model } = server;
    const plan = await api.post('agents/helper/plans', { message: 'Add up', intervalMs: 2 * HOUR_MS });
    const page = await open(server, '/', { timezoneId: 'Asia/Tokyo' });
    const [inbox, agents] = [
      page.getByRole('region', { name: 'Inbox' }),
      page.getByRole('region', { name: 'Agents' }),
    ];
    const goTo = (name: RegExp) =>
      page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name }).click();
    const wakesAt = (time: string) => agents.locator(`time[datetime^='${time}']`).waitFor();
    await wakesAt('2027-01-04T10:00');
    await shows(inbox, 'Nothing needs you');

    await api.post('agents/helper/pause');
    await shows(agents, /Paused[^W]*$/);
    await goTo(/^Plans/);
    await shows(page.getByRole('region', { name: 'Schedules' }), /Helper is paused\.\s+Waiting$/);
    await api.post('agents/helper/resume');
    await goTo(/^Home/);

    await api.ended((await api.post(`plans/${plan.id}/run`)).turnId);
    await shows(
      inbox,
      /Helper is out of budget\s+The budget of \$2 per month is spent until Feb 1, 2027, 9:00\sAM\./,
    );
    await shows(inbox, 'Sums Bold: 2 * 3 is six');
    await shows(agents, 'Out of budget');
    await wakesAt('2027-02-01T00:00');
    await expectAccessible(page);
    await inbox.getByRole('link', { name: 'Look into it' }).click();
    await shows(page.getByRole('navigation', { name: 'Agent' }).locator('..'), 'Out of budget');
    await shows(page.getByRole('region', { name: 'Budgets' }), /\$2\.00 of \$2\.00 a month\s+Spent/);
    expect(await page.getByText(/reports no/).count()).toBe(0);

    await addPerson(api, 'dana');
    const link = (await api.post('sign-in-links', { user: 'dana' })).url;
    const member = await open(server, '/agents/helper', { link });
    model.script = () => BAD_KEY;
    await say(member, 'Hello');
    await shows(member.getByRole('main'), /api is on hold.*Ask an admin to look into it/s);
    expect(await member.getByRole('main').innerText()).not.toMatch(
      /\d{4}-\d\d-\d\dT|retinue [a-z]|\.env|_KEY/,
    );
    await expectAccessible(member);

    await page.goto('/settings?tab=doctor');
    const health = page.getByRole('region', { name: 'Health' });
    await shows(health, /It is set up, but it is on hold.*401/s);
    expect(await health.innerText()).not.toMatch(/Ready|\d{4}-\d\d-\d\dT/);
    await expectAccessible(page);

    // With no turn to try the account again, only the time ends the hold.
    await api.post(`turns/${(await api.get('turns?state=open')).items[0].id}/cancel`);
    await goTo(/^Home/);
    await shows(inbox, /api is on hold.*Helper is out of budget/s);
    clock.advance(HOUR_MS);
    await inbox.getByText('api is on hold').waitFor({ state: 'detached' });
  });

  test('Settings lists every notification that is stuck and each refused delivery; Activity names everyone', async () => {
    const server = await testServer({
      files: {
        'agents/helper.book': `Helper\n\nNOTIFY http://127.0.0.1:${await refusingPort()}/\n`,
        'agents/clerk.book': 'Clerk\n\nGOAL File.\n',
      },
    });
    const { api, model } = server;
    const hook = await api.post('agents/helper/hooks', { label: 'alerts' });
    for (const text of ['First thing', 'Second thing', 'Third thing']) {
      model.script = () => text;
      await api.ended(
        JSON.parse(await (await fetch(hook.url, { method: 'POST', body: text })).text()).turnId,
      );
    }
    await api.call('PATCH', `hooks/${hook.id}`, { secret: 'a-secret-of-the-sender' });
    await fetch(hook.url, { method: 'POST', body: 'Unsigned' });
    const dana = await addPerson(api, 'dana');
    await dana.ask(await dana.newChat('clerk'), 'File this');
    rmSync(join(server.dir, 'agents/clerk.book'));
    await server.write({});

    const page = await open(server);
    await shows(page.getByRole('main'), '3 notifications did not reach');
    await page.getByRole('link', { name: 'Look into it' }).click();
    const failing = page.getByRole('region', { name: 'Failing notifications' });
    await shows(failing, /just now\s+Third thing.*waits behind.*Second thing.*First thing.*503/s);
    await expectAccessible(page);

    await page.getByRole('link', { name: 'Deliveries and settings of alerts' }).click();
    await shows(page.getByRole('listitem').filter({ hasText: 'Delivery 4' }), 'Refused');
    await page.getByRole('link', { name: 'Open the latest chat' }).click();
    await page.getByRole('article').getByText('Third thing').last().waitFor();

    await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Activity' }).click();
    await shows(page.getByRole('region', { name: 'Turns' }), /Clerk\s+Message from dana/);
    await expectAccessible(page);
  });

  test('a link outlives its preview, waits for a press, and leads on to the chat that was asked for', async () => {
    const port = await freePort();
    const publicUrl = `http://team.localhost:${port}`;
    const server = await testServer({ port, publicUrl });
    const chatId = await server.api.newChat();
    await server.api.ask(chatId, 'Where was I?');
    const link = await server.signInLink();
    expect((await fetch(link.replace('team.localhost', '127.0.0.1'))).headers.get('set-cookie')).toBeNull();

    const page = await open(server, `${publicUrl}/chats/${chatId}`, {
      link: null,
      expectedErrors: /status of 401/,
    });
    await page.getByLabel('Password').waitFor();
    const tab = await page.context().newPage();
    await tab.goto(link);
    await tab.getByText('works once').waitFor();
    await expectAccessible(tab);
    await tab.keyboard.press('Enter');
    await tab.getByRole('article').getByText('Where was I?').waitFor();

    // Opened again, it finds the session. The way on never leads to another site.
    await page.goto(`${publicUrl}/sign-in?onward=//127.0.0.1:${port}/plans`);
    await page.getByLabel('Password').waitFor();
    await tab.goto(link);
    await press(tab, 'Sign in');
    await tab.waitForURL(`${publicUrl}/`);
  });

  test('gives the wait that a pause had hidden, once the agent is resumed', async () => {
    const server = await testServer({ clock: new ManualClock(), script: () => OUTAGE });
    const { api } = server;
    const chatId = await api.newChat();
    const turn = await api.until(await api.send(chatId, 'Hello'), { waitingFor: { kind: 'back-off' } });
    await api.post('agents/helper/pause');

    const exchange = (await open(server, `/chats/${chatId}`)).getByRole('article');
    await shows(exchange, 'paused');
    await api.post('agents/helper/resume');
    await shows(exchange, turn.waitingFor.message);
  });
});

async function refusingPort() {
  const receiver = createServer((_, response) => response.writeHead(503).end()).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  onTestFinished(() => void receiver.close().closeAllConnections());
  return (receiver.address() as AddressInfo).port;
}
