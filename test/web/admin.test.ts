import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { Api } from '../support/api.ts';
import { ManualClock } from '../support/clock.ts';
import { callTool } from '../support/model.ts';
import { writeFiles } from '../support/scratch.ts';
import { HELPER, testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible, PHONE } from './support.ts';
import { press, shows } from './user.ts';

const BOOK = 'agents/helper.book';

const openTab = (page: Page, name: string) => page.getByRole('tab', { name }).click();

async function append(page: Page, text: string) {
  await page.getByRole('textbox', { name: 'Book' }).click();
  await page.keyboard.press('Control+End');
  await page.keyboard.type(text);
}

describeInBrowser('the book editor', (open) => {
  test('completes, checks and compiles as you type, then saves and restores', async () => {
    const server = await testServer({
      files: { ...HELPER, 'agents/critic.book': 'Art Critic\n\nGOAL Judge.\n' },
    });
    const onDisk = () => readFileSync(join(server.dir, BOOK), 'utf8');
    const page = await open(server, '/agents/helper/book');

    // After each key the list stays in sight, but takes no click until it is up to date.
    const completions = page.locator('.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)');
    await append(page, 'TEAM Ask {Ar');
    await completions.getByRole('option', { name: 'Art Critic' }).click();
    await page.keyboard.type('\nPERM');
    await completions.getByRole('option', { name: 'PERMISSIONS' }).click();
    await page.keyboard.type('nope');
    await shows(page.getByRole('region', { name: 'Problems' }), /nope.*Line 5/s);
    await expectAccessible(page);

    for (const _ of 'nope') await page.keyboard.press('Backspace');
    await page.keyboard.type('read-only\nRULE Say <b>hi</b>.');
    await openTab(page, 'Prompt');
    await shows(page.getByRole('tabpanel'), 'Say <b>hi</b>.');

    await page.keyboard.press('Control+s');
    await page.getByText('Version 2 is running').waitFor();
    expect(onDisk()).toBe(`${HELPER[BOOK]}TEAM Ask {Art Critic}\nPERMISSIONS read-only\nRULE Say <b>hi</b>.`);

    await openTab(page, 'History');
    await page.getByRole('button', { name: 'Version 2' }).click();
    await shows(page.getByRole('tabpanel'), '+PERMISSIONS read-only');
    await page.getByRole('button', { name: 'Version 1' }).click();
    await press(page, 'Restore this version');
    await press(page, 'Save');
    await expect.poll(onDisk).toBe(HELPER[BOOK]);
  });

  test('starts an agent from a template, which answers beside its book', async () => {
    const page = await open(await testServer({ script: () => 'See page four.' }), '/new-agent');
    await page.getByLabel('Name').fill('Office Guide');
    await page.getByRole('radio', { name: 'Handbook' }).check();
    await expectAccessible(page);
    await press(page, 'Create agent');

    await shows(page.getByRole('textbox', { name: 'Book' }), 'PERMISSIONS read-only');
    await page.getByRole('tabpanel').getByRole('textbox').fill('Where do I park?');
    await page.keyboard.press('Enter');
    await shows(page.getByRole('tabpanel'), 'See page four.');
  });

  test('mends a broken book that has no agent yet, on a phone', async () => {
    const server = await testServer({ files: { 'agents/new.book': 'Novice\n\nPERMISSIONS read-onl' } });
    const page = await open(server, '/book?path=agents/new.book', PHONE);

    await append(page, 'y');
    await press(page, 'Save');
    await page.waitForURL('/agents/novice/book');
    await page.getByRole('navigation', { name: 'Agent', exact: true }).waitFor();
    await press(page, 'Show the chat, prompt and history');
    await page.getByText('Version 1 answers').waitFor();
  });
});

describeInBrowser("the admins' pages", (open) => {
  test('Plans previews a schedule, sets it, and shows what became of its slot', async () => {
    // The server's time stands still, lest a slot come due between the two looks at the plan.
    const server = await testServer({ clock: new ManualClock(new Date().toISOString()) });
    const page = await open(server, '/agents/helper/plans', { expectedErrors: /status of 400/ });
    await press(page, 'New plan');
    await page.getByLabel('Message').fill('Water the <i>plants</i>');

    const preview = page.getByRole('region', { name: 'Preview' });
    await page.getByLabel('Repeat').fill('every 5 seconds');
    await shows(preview, 'shortest repeat');
    await press(page, 'every weekday at 9:00');
    await page.getByLabel('Time zone').fill('Asia/Tokyo');
    await shows(preview, /Mon, .*9:00\sAM GMT\+9/);
    await expectAccessible(page);
    await press(page, 'Save plan');

    await page.getByRole('img', { name: /[45] slots in these 7 days/ }).waitFor();
    await press(page, 'Manage this plan');
    await page.getByRole('menuitem', { name: 'Run now' }).click();
    await shows(page.getByRole('list', { name: 'Past slots' }), /Fired\s+Answered/);
    await expectAccessible(page);

    const [before] = (await server.api.get('plans')).items;
    await press(page, 'Manage this plan');
    await page.getByRole('menuitem', { name: 'Edit' }).click();
    await page.getByLabel('Message').fill('Feed the cat');
    await press(page, 'Save plan');
    await expect
      .poll(async () => (await server.api.get('plans')).items)
      .toEqual([{ ...before, message: 'Feed the cat' }]);
  });

  test('Workspace shows a page as source, downloads it, and lists the memory', async () => {
    const server = await testServer({
      script: ({ toolResults }) =>
        toolResults.length ? 'Noted' : callTool('memory_write', { text: 'Likes tea' }),
    });
    const html = '<script>console.error("ran")</script>';
    await server.api.ask(await server.api.newChat(), 'I like tea');
    writeFiles(server.workspace(), { 'projects/site/<b> #1.html': html });

    const page = await open(server, '/agents/helper/workspace?tab=memory');
    await shows(page.getByRole('main'), 'Likes tea');
    await page.getByRole('link', { name: 'Projects' }).click();
    await page.getByRole('listitem').getByRole('link', { name: 'Files' }).click();
    await page.getByRole('link', { name: '<b> #1.html' }).waitFor();
    await expectAccessible(page);

    await page.getByRole('link', { name: '<b> #1.html' }).click();
    await shows(page.getByRole('main'), html);
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name: 'Download' }).click(),
    ]);
    expect(readFileSync(await download.path(), 'utf8')).toBe(html);
  });

  test("Activity charts the usage, and shows a failed turn's attempts and retries it", async () => {
    const server = await testServer({ maxAttempts: 1 });
    const chatId = await server.api.newChat();
    await server.api.ask(chatId, 'One');
    server.model.script = () => ({ status: 400, body: { error: { message: 'The model is sulking' } } });
    const turnId = await server.api.send(chatId, 'Two');
    await server.api.ended(turnId);

    const page = await open(server, '/agents/helper/activity');
    await shows(page.getByRole('region', { name: 'Usage' }), /Turns\s+2\s.*Tokens\s+15\s.*Cost\s+\$0\.00/s);
    await page.getByRole('button', { name: /Failed/ }).click();
    await shows(page.getByRole('region', { name: 'Turns' }), /sulking.*Attempt 1\s+Failed/s);
    await expectAccessible(page);

    server.model.script = () => 'Better';
    await press(page, 'Retry');
    await server.api.until(turnId, { state: 'answered' });

    await page.getByRole('link', { name: 'Spending' }).click();
    await shows(page.getByRole('region', { name: 'Budgets' }), '0 of 24 turns a day');
  });

  test('Settings shows the health, changes a limit, and adds a member who makes a key of her own', async () => {
    const server = await testServer();
    const page = await open(server, '/settings?tab=doctor');
    await shows(page.getByRole('region', { name: 'Health' }), /database/i);

    await openTab(page, 'Limits');
    await page.getByLabel('Turns at once').fill('7');
    await press(page, 'Save limits');
    await expect.poll(() => server.core.settings.current.maxParallel).toBe(7);

    await openTab(page, 'Users');
    await press(page, 'Add user');
    await shows(page.getByRole('dialog'), 'with all of its own permissions, keys and MCP servers');
    await page.getByLabel('Name').fill('Dana');
    await expectAccessible(page);
    await page.keyboard.press('Enter');

    const link = await page.getByRole('dialog').getByRole('code').innerText();
    const hers = await open(server, '/settings?tab=keys', { link, ...PHONE });
    await press(hers, 'New key');
    await hers.getByLabel('What it is for').fill('Laptop');
    await press(hers, 'Make key');
    const key = await hers.getByRole('dialog').getByRole('code').innerText();
    expect(await new Api(server.api.url, key).get('me')).toMatchObject({ name: 'dana', role: 'member' });

    await press(hers, 'Done');
    expect(await hers.getByRole('tab').allInnerTexts()).toEqual(['Account', 'Keys', 'Channels']);
    await expectAccessible(hers);
  });

  test('Settings makes and revokes a webhook, and shows a notification that fails', async () => {
    const receiver = createServer((_, response) => response.writeHead(500).end()).listen(0, '127.0.0.1');
    await once(receiver, 'listening');
    onTestFinished(() => void receiver.close().closeAllConnections());
    const notify = `NOTIFY http://127.0.0.1:${(receiver.address() as AddressInfo).port}/\n`;
    const server = await testServer({ files: { [BOOK]: HELPER[BOOK] + notify } });

    const page = await open(server, '/settings?tab=connections');
    await press(page, 'New webhook');
    await page.getByLabel('What it is for').fill('Monitor');
    await press(page, 'Make webhook');
    const address = await page.getByRole('dialog').getByRole('code').innerText();
    const post = async () => (await fetch(address, { method: 'POST', body: 'Disk full' })).status;
    expect(await post()).toBe(202);

    await expect.poll(async () => (await server.api.get('notifications/failing')).items).toHaveLength(1);
    await page.reload();
    await shows(page.getByRole('region', { name: 'Failing notifications' }), '500');
    await expectAccessible(page);

    await press(page, 'Revoke Monitor');
    await press(page.getByRole('dialog'), 'Revoke');
    await page.getByText('No webhooks yet').waitFor();
    expect(await post()).toBe(404);
  });
});
