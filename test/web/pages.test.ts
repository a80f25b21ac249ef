import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { freePort } from '../support/port.ts';
import { testServer } from '../support/server.ts';
import { busyServer } from './busy-server.ts';
import { describeInBrowser, expectAccessible, PHONE } from './support.ts';
import { shows } from './user.ts';

const ROUTES = [...readFileSync('web/src/router.tsx', 'utf8').matchAll(/path: '(\/.*)'/g)].map(
  ([, path]) => path ?? '',
);

/** Opens each address without loading the app again, waits for what it should say, and has axe look at it. */
async function sweep(page: Page, pages: Record<string, string | RegExp>) {
  await page.getByRole('heading', { level: 1 }).waitFor();

  for (const [address, text] of Object.entries(pages)) {
    await page.evaluate(`history.pushState({}, '', '${address}')`);
    await shows(page.getByRole('main'), text);
    await expect.poll(() => page.getByLabel('Loading').count()).toBe(0);
    await expectAccessible(page);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(page.viewportSize()?.width);
  }
}

const linksIn = (page: Page, name: string) =>
  page.getByRole('navigation', { name, exact: true }).getByRole('link').allInnerTexts();

describeInBrowser('every page', (open) => {
  // Thirty pages share one server, and so one test.
  test('has its place, and nothing that axe objects to', { timeout: 300_000 }, async () => {
    const server = await busyServer();
    const { chats, ids } = server;
    const page = await open(server, '/', { expectedErrors: /status of 404/ });

    // An approval, a question, a change, a broken book, a bad reply, a report and a failure.
    await expect.poll(() => page.title()).toBe('(7) Home · Retinue');
    const pages = {
      '/': /Writer has a reply marked as bad/,
      [`/chats/${chats.boss}`]: /Clerk\s+Waiting.*Gross or net/s,
      [`/chats/${chats.dana}`]: /Count these: bolts Thanks\..*Count these:\s+bolts\s+Thanks\..*Aisle 4/s,
      [`/changes/${ids.change}`]: 'three',
      [`/webhooks/${ids.webhook}`]: 'No deliveries yet',
      '/new-agent': 'Removed agents',
      '/book?path=agents/broken.book': 'no level of permissions',
      '/plans': 'Every 365 days',
      '/activity': /Clerk\s+Work handed over/,
      '/activity/spending': /Spent so far.*Boss/s,
      '/settings?tab=account': 'Password',
      '/settings?tab=keys': 'tests',
      '/settings?tab=logs': /Logs.*Logs/s,
      '/agents/helper': 'What it can read',
      '/agents/helper/book': 'No problems',
      '/agents/helper/knowledge': 'No documents yet',
      '/agents/writer/bad-replies': /It left out the nuts.*Stock Aisle 4/s,
      '/agents/helper/plans': 'Every 365 days',
      '/agents/helper/workspace?path=projects/site/notes.md': 'Aisle 4',
      '/agents/helper/changes': 'night/fix',
      '/agents/helper/memory': 'What Helper remembers',
      '/agents/helper/activity': 'Wake-up',
      '/agents/helper/activity/spending': 'Budgets',
      [`/agents/${ids.gone}/book`]: 'Gone is removed',
      '/chats/none': 'This is not here',
      '/nowhere': 'There is no such page',
    };
    await sweep(page, pages);
    const isSwept = (route: string) =>
      Object.keys(pages).some((address) =>
        RegExp(`^${route.replace(/\$\w+/g, '[^/]+')}(\\?|$)`).test(address),
      );
    expect(ROUTES.filter((route) => !isSwept(route))).toEqual(['/sign-in']);

    await page.getByRole('link', { name: 'Helper' }).click();
    await page.getByRole('link', { name: 'Workspace' }).click();
    await expect.poll(() => linksIn(page, 'Workspace')).toEqual(['Files', 'Projects', 'Changes', 'Memory']);
    expect(await linksIn(page, 'Agent')).toEqual(['Chat', 'Book', 'Plans', 'Workspace', 'Activity']);

    await page.getByRole('link', { name: 'Changes' }).press('Enter');
    const current = page.getByRole('main').locator('nav [aria-current]');
    await expect.poll(() => current.allInnerTexts()).toEqual(['Workspace', 'Changes']);
    await expect.poll(() => page.evaluate('document.activeElement.tagName')).toBe('MAIN');

    await page.getByRole('button', { name: 'More' }).press('Enter');
    await page.getByRole('menu').waitFor();
    await expectAccessible(page);

    await server.api.post(`agents/${ids.gone}/erase`, { losses: [] });
    expect((await server.api.get('spend')).items).toContainEqual(
      expect.objectContaining({ key: ids.gone, name: 'An erased agent' }),
    );

    const hers = await open(server, '/', { link: await server.danasLink(), ...PHONE });
    await sweep(hers, {
      '/': 'Nothing needs you',
      '/activity': 'Message from dana',
      '/activity/spending': 'Only admins can open this page',
      '/agents/writer/memory': 'What Writer remembers from your chats',
    });
    expect(await linksIn(hers, 'Agent')).toEqual(['Chat', 'Memory']);
  });

  test('waits for a server that is away, and opens when it is back', async () => {
    const server = await testServer({ port: await freePort() });
    const page = await open(server, '/', { expectedErrors: /ERR_|could not be fetched|Failed to fetch/ });
    await shows(page.getByRole('main'), 'Nothing needs you');

    await server.stop();
    await page.getByRole('link', { name: 'Settings' }).click();
    await shows(page.getByRole('main'), /out of reach.*Waiting for the server/s);
    await server.start();
    await page.getByRole('tab', { name: 'Account' }).waitFor();
  });
});
