import { expect, test } from 'vitest';
import { callTool } from '../support/model.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible, PHONE } from './support.ts';
import { press, shows } from './user.ts';

/** The page is in the background, and what it asks the phone to show is kept. */
const AWAY = `{
  Object.defineProperty(document, 'hidden', { value: true, configurable: true });
  document.hasFocus = () => false;
  Object.defineProperty(Notification, 'permission', { value: 'granted' });
  Notification.requestPermission = async () => 'granted';
  globalThis.shown = [];
  ServiceWorkerRegistration.prototype.showNotification = async (title, { body, data }) => shown.push({ title, body, data });
  navigator.setAppBadge = async (count) => (globalThis.badge = count);
}`;

const SMALL_TARGETS = `[...document.querySelectorAll('button, nav a, header a, select, [role=tab]')]
  .filter((target) => target.checkVisibility() && Math.min(target.offsetWidth, target.offsetHeight) < 44)
  .map((target) => target.ariaLabel ?? target.innerText)`;

describeInBrowser('on a phone', (open) => {
  test('the app can be installed, fits a thumb, and shows from any page that an approval waits', async () => {
    const server = await testServer({
      files: { 'agents/helper.book': 'Helper\n\nPERMISSIONS ask\n' },
      script: ({ toolResults }) => toolResults[0] ?? callTool('write_file', { path: 'a.txt', content: 'a' }),
    });
    const { api } = server;
    const page = await open(server, '/settings', PHONE);

    // A browser asks for these with no cookie.
    const address = new URL((await page.locator('link[rel=manifest]').getAttribute('href')) ?? '', api.url);
    const manifest = JSON.parse(await (await fetch(address)).text());
    expect(manifest).toMatchObject({ start_url: '/', display: 'standalone' });
    for (const { src, sizes } of manifest.icons) {
      const png = Buffer.from(await (await fetch(new URL(src, address))).arrayBuffer());
      expect(`${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`).toBe(sizes);
    }

    await press(page, 'Menu');
    await page.getByRole('dialog').getByRole('link', { name: 'Helper' }).waitFor();
    expect(await page.evaluate(SMALL_TARGETS)).toEqual([]);
    await page.evaluate(AWAY);
    await press(page.getByRole('dialog'), 'Notifications');
    await page.getByText('you are notified').waitFor();

    const chatId = await api.newChat();
    await api.send(chatId, 'Write it');
    await expect.poll(() => page.title()).toBe('(1) Settings · Retinue');
    await expect
      .poll(() => page.evaluate('({ shown, badge })'))
      .toEqual({
        shown: [
          {
            title: 'Helper needs approval',
            body: expect.stringContaining('a.txt'),
            data: `/chats/${chatId}`,
          },
        ],
        badge: 1,
      });

    await page.evaluate('delete document.hidden; document.dispatchEvent(new Event("visibilitychange"))');
    await page.keyboard.press('Escape');
    await page.getByRole('link', { name: 'Retinue 1 needs you' }).click();
    await page.getByRole('button', { name: 'Allow once' }).waitFor();
    expect(await page.evaluate(SMALL_TARGETS)).toEqual([]);
    await expectAccessible(page);

    await page
      .getByRole('main')
      .getByRole('link', { name: /Helper Needs approval/ })
      .click();
    await shows(page.getByRole('article'), /Write it.*Allow once/s);
    expect(await page.evaluate(SMALL_TARGETS)).toEqual([]);
    await expectAccessible(page);
    await press(page, 'Allow once');
    await expect.poll(() => page.title()).not.toContain('(1)');
  });
});
