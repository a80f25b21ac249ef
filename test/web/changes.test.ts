import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { mockForge } from '../features/projects/forge.ts';
import { branch, commit, git, withProject } from '../features/projects/rig.ts';
import { writeFiles } from '../support/scratch.ts';
import { describeInBrowser, expectAccessible, PHONE } from './support.ts';
import { press, shows } from './user.ts';

const lines = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');

async function confirm(page: Page, verb: string) {
  await press(page, verb);
  await press(page.getByRole('dialog'), verb);
}

describeInBrowser('Changes', (open) => {
  test('a change is read, commented on, revised, taken and merged; another is published and discarded', async () => {
    const forge = await mockForge('Gitea');
    const server = await withProject({ env: forge.env });
    const { app, api, chat, wake, turn, change, mainChat } = server;
    forge.adopt(app);
    const page = await open(server, '/', { expectedErrors: /status of 409/ });
    const main = page.getByRole('main');

    await wake((dir) => {
      branch('night/fix', { README: 'one\n<b>2</b>\u202e\nthree\n', 'logo.png': new Uint8Array([0, 1]) })(
        dir,
      );
      writeFiles(dir, { 'notes.txt': 'half done\n' });
    });
    const first = await change('night/fix');
    await shows(
      page.getByRole('region', { name: 'Inbox' }),
      /night\/fix.*Merges cleanly.*1 uncommitted file/s,
    );
    await page.getByRole('link', { name: /night\/fix/ }).click();
    await shows(main, /<b>2<\/b>\\u\{202e\}.*This is a binary file/s);

    await press(page, 'Comment on removed line 2');
    await page.keyboard.type('Keep the word.');
    await page.getByRole('tab', { name: 'Uncommitted' }).click();
    await press(page, 'Comment on added line 1');
    await page.keyboard.type('Finish this.');
    await page.getByLabel('About the whole change').fill('Nearly there.');
    await page.reload();
    expect(await page.getByLabel('Your comment on old line 2 of README').inputValue()).toBe('Keep the word.');
    await expectAccessible(page);

    const sent = page.waitForResponse(/comments$/);
    await turn(
      async () => {
        await press(page, 'Send 3 comments');
        return (await (await sent).json()).turnId;
      },
      (dir) => {
        git(dir, 'switch', 'night/fix');
        commit(dir, { README: 'one\ntwo!\nthree\n' });
      },
    );
    expect((await api.texts(first.chatId ?? '', 'user')).at(-1)).toMatch(
      /Nearly there.*notes\.txt, line 1.*half done.*Finish this.*README, line 2 as it was before.*two.*Keep the word/s,
    );

    await shows(main, 'The agent has revised this change');
    expect(await page.getByRole('button', { name: 'Merge', exact: true }).isDisabled()).toBe(true);
    expect(await page.getByLabel('About the whole change').inputValue()).toBe('');
    await press(page, 'Show what is new');
    await shows(page.getByRole('tabpanel'), 'two!');
    expect(await page.getByRole('tabpanel').innerText()).not.toContain('logo.png');

    const { head } = await change('night/fix');
    await confirm(page, 'Take');
    await shows(main, 'It was taken into your repository as night/fix.');
    expect(git(app, 'rev-parse', 'night/fix')).toBe(head);

    await chat(
      branch('chat/data', {
        README: 'uno\ndos\n',
        'a.txt': lines(4990),
        'b.txt': lines(4995),
        'c.txt': lines(5001),
      }),
    );
    await confirm(page, 'Merge');
    await shows(main, 'Merged');
    expect(git(app, 'rev-parse', 'main')).toBe(head);

    const phone = await open(server, `/chats/${mainChat}`, { ...PHONE, expectedErrors: /status of 409/ });
    await shows(phone.getByRole('article'), /Done\..*chat\/data.*Conflicts with main/s);
    await phone.getByRole('link', { name: 'Workspace' }).click();
    await phone.getByRole('link', { name: 'Changes', exact: true }).click();
    await shows(phone.getByRole('main'), /chat\/data.*night\/fix.*Merged/s);
    await phone.getByRole('link', { name: /chat\/data/ }).click();
    await phone.locator('code:text-is("line 4990")').waitFor({ state: 'attached' });
    expect(await phone.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width);

    // Thousands of buttons make every search by role slow.
    await phone.locator('[aria-label="a.txt"] [aria-expanded]').click();
    await shows(phone.getByRole('group', { name: 'c.txt' }), '5,001 changed lines, is too large to show');
    await press(phone, 'Show it');
    await phone.locator('code:text-is("line 4995")').waitFor({ state: 'attached' });
    await phone.locator('[aria-label="b.txt"] [aria-expanded]').click();

    await confirm(phone, 'Merge');
    await shows(phone.getByRole('dialog').getByRole('alert'), 'README');
    await phone.keyboard.press('Escape');
    await confirm(phone, 'Publish');
    await phone.getByRole('link', { name: 'Open the pull request' }).waitFor();
    expect(git(forge.bare, 'rev-parse', 'chat/data')).toBe((await change('chat/data')).head);
    await confirm(phone, 'Discard');
    await shows(phone.getByRole('main'), 'Discarded');
  });
});
