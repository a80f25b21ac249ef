import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';
import { visit } from '../support/visit.ts';
import { describeInBrowser, expectAccessible } from './support.ts';
import { press, shows } from './user.ts';

const HELPER = 'Helper\n\nGOAL Help.\n\nRULE One.\n\nRULE Two.\n';

const bookIn = (page: Page) => page.getByRole('textbox', { name: 'Book' });

async function typeAt(page: Page, place: 'Home' | 'End', text: string) {
  await bookIn(page).click();
  await page.keyboard.press(`Control+${place}`);
  await page.keyboard.insertText(text);
}

async function choose(page: Page, menu: string, item: string) {
  await press(page, menu);
  await page.getByRole('menuitem', { name: item }).click();
}

describeInBrowser('no typed text is lost', (open) => {
  test('in the editor, through a move, a second tab, an edit on disk and a restore', async () => {
    const server = await testServer({ files: { 'agents/helper.book': HELPER } });
    const path = 'agents/moved.book';
    const onDisk = () => readFileSync(join(server.dir, path), 'utf8');
    const page = await open(server, '/agents/helper/book', { expectedErrors: /status of 404|ERR_FAILED/ });
    await typeAt(page, 'End', 'RULE Mine.');

    renameSync(join(server.dir, 'agents/helper.book'), join(server.dir, path));
    await page.getByRole('heading', { name: path }).waitFor();
    await server.write({ [path]: HELPER.replace('Help.', 'Help a lot.') });
    await shows(bookIn(page), /Help a lot\..*Mine\./s);

    const other = await page.context().newPage();
    await other.goto('/agents/helper/book');
    await typeAt(other, 'End', ' And more.');
    await press(other, 'Save');
    await expect.poll(onDisk).toBe(`${HELPER.replace('Help.', 'Help a lot.')}RULE Mine. And more.`);
    await page.getByText('Unsaved').waitFor({ state: 'detached' });
    await other.close();

    await typeAt(page, 'End', '\nRULE Last.');
    await page.route('**/books/file*', (route) => route.abort(), { times: 1 });
    await press(page, 'Save');
    await page.getByText('The server cannot be reached').waitFor();
    await server.write({ [path]: `${onDisk().replace('One', 'First')}\nPERMISSIONS nope` });
    await page.getByText('have changed on disk').waitFor();
    await press(page, 'Save');
    await shows(page.getByRole('dialog'), /-PERMISSIONS nope\s+\+RULE Last\./);
    await expectAccessible(page);
    await press(page, 'Keep mine');
    await press(page, 'Save');
    await expect.poll(onDisk).toMatch(/First.*more\.\nRULE Last\.$/s);
    await page.getByText('Unsaved').waitFor({ state: 'detached' });

    await typeAt(page, 'End', ' Unsent.');
    await page.getByRole('tab', { name: 'History' }).click();
    await page.getByRole('button', { name: 'Replaced text' }).click();
    await press(page, 'Restore this version');
    await press(page, 'Cancel');
    await shows(bookIn(page), 'Unsent.');
    await press(page, 'Restore this version');
    await press(page, 'Drop them');
    await shows(bookIn(page), /PERMISSIONS nope$/);
  });

  test("Undo in the editor takes back one's own words, and not what came from disk", async () => {
    const server = await testServer({ files: { 'agents/helper.book': HELPER } });
    const page = await open(server, '/agents/helper/book');
    await typeAt(page, 'End', 'RULE Mine.');
    await server.write({ 'agents/helper.book': HELPER.replace('Help.', 'Help a lot.') });
    await shows(bookIn(page), /Help a lot\..*Mine\./s);

    await page.keyboard.press('Control+z');
    await shows(bookIn(page), /Help a lot\..*Two\.\s*$/s);
  });

  test('in a plan, with a date from before its label changed and an example that was pressed', async () => {
    const page = await open(await testServer(), '/agents/helper/plans');
    await press(page, 'New plan');
    await page.getByLabel('Once, at').fill('2099-03-01T09:00');
    await page.getByRole('dialog').getByText('every weekday at 9:00', { exact: true }).click();
    await page.getByLabel('Not before').waitFor();

    await page.reload();
    await press(page, 'New plan');
    await expect.poll(() => page.locator('[name=schedule]').inputValue()).toBe('every weekday at 9:00');
    expect(await page.getByLabel('Not before').inputValue()).toBe('2099-03-01T09:00');
  });

  test("in a form, which never stores a secret or shows another person's text; and plans read as typed", async () => {
    const server = await testServer();
    const { api } = server;
    const page = await open(server, '/agents/helper/plans', {
      timezoneId: 'Europe/Prague',
      expectedErrors: /status of 400/,
    });
    const preview = page.getByRole('region', { name: 'Preview' });
    const stored = () => page.evaluate<string>('JSON.stringify(localStorage)');

    await press(page, 'New plan');
    await page.getByLabel('Message').fill('Water the plants');
    await page.getByLabel('Repeat').fill('weekdays at 7:30');
    await page.getByLabel('Not before').fill('2099-03-01T09:00');
    await page.getByLabel('Not after').fill('2099-02-01T09:00');
    await shows(preview, 'The plan would end before it starts.');
    await page.getByLabel('Not before').fill('');
    await page.mouse.click(5, 5);
    await shows(preview, 'Monday through Friday (Europe/Prague)');

    await page.reload();
    await press(page, 'New plan');
    await page.getByText('This is what you typed earlier').waitFor();
    await expectAccessible(page);
    await press(page, 'Save plan');
    await shows(page.getByRole('region', { name: 'Schedules' }), /07:30.*until .*2099.*Water the plants/s);
    expect(await stored()).not.toContain('plants');

    await choose(page, 'Manage this plan', 'Edit');
    expect(await page.getByLabel('Repeat').inputValue()).toBe('weekdays at 7:30');
    await page.getByLabel('Repeat').fill('Mondays at 8 Asia/Tokyo');
    await shows(preview, /Mon, .*8:00\sAM GMT\+9/);
    await press(page, 'Save plan');
    await expect
      .poll(async () => (await api.get('plans')).items)
      .toMatchObject([{ schedule: 'Mondays at 8', timeZone: 'Asia/Tokyo' }]);

    await page.goto('/new-agent');
    await page.getByLabel('Name', { exact: true }).fill('Morning');
    await page.getByRole('radio', { name: 'Briefing' }).check();
    await page.reload();
    await page.getByText('This is what you typed earlier').waitFor();
    await press(page, 'Create agent');
    await shows(bookIn(page), /SCHEDULE .* Europe\/Prague/);

    await page.goto('/settings?tab=account');
    await page.getByLabel('New password').fill('correct horse battery');
    await page.getByLabel('Time zone').fill('Asia/Seoul');
    expect(await stored()).toContain('Seoul');
    expect(await stored()).not.toContain('horse');

    const dana = await api.post('users', { name: 'dana', role: 'admin', password: 'a long enough password' });
    await page.context().clearCookies();
    await page.goto('/sign-in');
    await page.getByLabel('Name', { exact: true }).fill(dana.name);
    await page.getByLabel('Password').fill('a long enough password');
    await press(page, 'Sign in');
    await page.getByRole('link', { name: 'Settings' }).click();
    await page.getByRole('tab', { name: 'Account' }).click();
    expect(await page.getByLabel('Time zone').inputValue()).toBe('Europe/Prague');
  });
});

const SITE = {
  'package.json': '{"scripts":{"dev":"node server.cjs"}}',
  'server.cjs': `require('http').createServer(({ url }, response) => {
    if (url === '/crash') throw new Error('Out of cheese');
    response.end('Hello');
  }).listen(process.env.PORT, process.env.HOST);`,
};

describeInBrowser("an agent's life", (open) => {
  test('its preview is started and stopped, and it is renamed, removed, restored and erased', async () => {
    const server = await testServer({
      files: {
        'agents/helper.book': `${HELPER}SCHEDULE every 2 hours\nLook around.\n`,
        'agents/boss.book': 'Boss\n\nGOAL Lead.\nTEAM Ask {Helper}.\n',
        'agents/heir.book': 'Heir\n\nFROM Helper\n',
      },
    });
    const { api } = server;
    const read = (name: string) => readFileSync(join(server.dir, `agents/${name}.book`), 'utf8');
    const { id, workspace } = server.core.agents.require('helper');
    writeFiles(join(workspace, 'projects/site'), SITE);

    const page = await open(server, '/agents/helper/workspace?tab=projects', {
      expectedErrors: /status of 404/,
    });
    const panel = page.getByRole('main');
    await press(page, 'Start');
    const link = (await page.getByRole('link', { name: 'Open' }).getAttribute('href')) ?? '';
    const { get } = await visit(link, api.key);
    expect(await (await get('/')).text()).toBe('Hello');
    await get('/crash').catch(() => {});
    await shows(panel, /Crashed.*Out of cheese/s);
    await page.goto(link);
    await shows(panel, 'Crashed');
    await expectAccessible(page);

    // The button keeps the keyboard's focus while it is busy.
    await page.getByRole('button', { name: 'Start' }).focus();
    for (const name of ['Start', 'Stop', 'Start']) {
      await page.getByRole('button', { name, exact: true, disabled: false }).waitFor();
      await page.keyboard.press('Enter');
    }
    await shows(panel, 'Served');
    await choose(page, 'More', 'Pause agent');
    await shows(panel, 'Resume Helper to start it.');

    await page.getByRole('link', { name: 'Plans', exact: true }).last().click();
    await shows(page.getByRole('region', { name: 'Schedules' }), /paused.*Waiting/s);

    await page.getByRole('link', { name: 'Book', exact: true }).click();
    await typeAt(page, 'Home', 'Big ');
    await shows(page.getByRole('region', { name: 'Problems' }), 'used in agents/boss.book, agents/heir.book');
    await press(page, 'Save');
    await press(page, 'Mend 2 books');
    await expect.poll(() => read('heir')).toContain('FROM {Big Helper}');

    await typeAt(page, 'End', 'NOTE Unsaved.');
    await choose(page, 'More', 'Rename agent…');
    await page.getByLabel('Name', { exact: true }).fill('Aide');
    await shows(page.getByRole('dialog'), 'TEAM Ask {Big Helper}.');
    await expectAccessible(page);
    await press(page, 'Rename');
    await page.waitForURL('/agents/aide/book');
    expect(read('boss')).toContain('{Aide}');

    await page.goto('/agents/helper/book');
    await shows(bookIn(page), /^Aide.*NOTE Unsaved\./s);
    await choose(page, 'More', 'Remove agent…');
    await page.getByRole('dialog').locator(':focus').waitFor();
    await page.getByRole('button', { name: 'Remove', exact: true }).press('Enter');
    await shows(page.getByRole('region', { name: 'Your unsaved text' }), 'NOTE Unsaved.');
    expect([read('boss'), read('heir')]).toEqual([
      'Boss\n\nGOAL Lead.\n',
      expect.stringContaining('GOAL Help.'),
    ]);
    await press(page, 'Restore');
    await shows(bookIn(page), /^Aide.*NOTE Unsaved\./s);
    expect((await api.get('agents/aide')).id).toBe(id);

    await api.post('agents/aide/remove');
    await page.goto('/plans');
    await shows(page.getByRole('region', { name: 'Schedules' }), /Aide · From the book.*book is gone/s);
    expect(await page.getByRole('main').innerText()).not.toMatch(/Due|The coming days/);
    await page.getByRole('link', { name: 'New agent' }).click();
    await page.getByRole('region', { name: 'Removed agents' }).getByRole('link').click();
    await press(page, 'Erase…');
    await shows(page.getByRole('dialog'), 'The project site is in its workspace.');
    expect(await page.getByRole('button', { name: 'Erase', exact: true }).isDisabled()).toBe(true);
    await page.getByLabel('Erase this work too').check();
    await expectAccessible(page);
    await press(page, 'Erase');
    await page.waitForURL('/');
    expect(existsSync(workspace)).toBe(false);

    await server.write({ 'agents/junk.book': 'Junk\nPERMISSIONS nope\n' });
    await page.goto('/book?path=agents/junk.book');
    await press(page, 'Delete…');
    await press(page, 'Delete');
    await page.waitForURL('/');
    expect(existsSync(join(server.dir, 'agents/junk.book'))).toBe(false);
  });
});
