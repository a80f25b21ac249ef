import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Locator, Page } from 'playwright-core';
import { describe, expect, onTestFinished, test } from 'vitest';
import { typed } from '../support/cue.ts';
import { callTool } from '../support/model.ts';
import { writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, PHONE } from './support.ts';
import { say } from './user.ts';

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const never = () => new Promise<string>(() => {});

async function centreOf(control: Locator) {
  await control.hover();
  const box = await control.boundingBox();
  if (!box) throw new Error('The control is not shown.');
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/**
 * Real input, stamped with the time at which a hand would give it. So the second click can wait until the page has
 * changed, which is the worst case, and the gap is still the same on a slow machine.
 */
async function handOn(page: Page) {
  const devtools = await page.context().newCDPSession(page);
  const startMs = Date.now();

  return {
    async click(spot: { x: number; y: number }, afterMs: number, clickCount = 1) {
      const timestamp = (startMs + afterMs) / 1000;
      const press = { ...spot, button: 'left', clickCount, timestamp } as const;
      await devtools.send('Input.dispatchMouseEvent', { type: 'mousePressed', ...press });
      await devtools.send('Input.dispatchMouseEvent', { type: 'mouseReleased', ...press });
    },
    async tap(spot: { x: number; y: number }, afterMs: number) {
      const timestamp = (startMs + afterMs) / 1000;
      await devtools.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [spot], timestamp });
      await devtools.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [], timestamp });
    },
    async enter(afterMs: number, autoRepeat = false) {
      const key = { key: 'Enter', windowsVirtualKeyCode: 13, timestamp: (startMs + afterMs) / 1000 };
      await devtools.send('Input.dispatchKeyEvent', { type: 'keyDown', text: '\r', autoRepeat, ...key });
    },
  };
}

/** Returns a function that lists the changes which the page has asked the server for. */
function watchChanges(page: Page) {
  const changes: string[] = [];
  page.on('request', (request) => {
    const isChange = request.method() !== 'GET' && !/\/(read|check|me)$/.test(request.url());
    if (isChange) changes.push(request.url().replace(/.*\/api\/v1\//, ''));
  });

  return async () => {
    // Whatever the last press set off has left the page before this does.
    await page.evaluate('fetch("/ok").then((response) => response.text())');
    return changes;
  };
}

async function twoRequests() {
  const server = await testServer({
    files: { 'agents/helper.book': 'Helper\n\nPERMISSIONS ask\n' },
    script: (request) =>
      request.toolResults[0] ?? callTool('write_file', { path: `${typed(request)}.txt`, content: 'x\n' }),
  });
  for (const name of ['a', 'b']) await server.api.send(await server.api.newChat(), name);
  await expect.poll(async () => (await server.api.get('approvals')).items).toHaveLength(2);
  return server;
}

const leaves = (controls: Locator, count: number) => () => expect.poll(() => controls.count()).toBe(count);

type DoubleClick = (control: Locator, changed: () => Promise<unknown>) => Promise<void>;

const withGap =
  (gapMs: number, secondCount: number): DoubleClick =>
  async (control, changed) => {
    const spot = await centreOf(control);
    const hand = await handOn(control.page());
    await hand.click(spot, 0);
    await changed();
    await hand.click({ x: spot.x + 1, y: spot.y }, gapMs, secondCount);
  };

const fast: DoubleClick = async (control, changed) => {
  await control.dblclick();
  await changed();
};

describeInBrowser('a second press', (openPage) => {
  const open: typeof openPage = (site, path, visit) => openPage(site, path, { ...visit, isTimed: true });

  describe.for([
    ['a fast double click', fast],
    ['two clicks 250 ms apart', withGap(250, 1)],
    ['a slow double click', withGap(900, 2)],
  ] as const)('in %s', ([, doubleClick]) => {
    test.for(['Allow once', 'Allow always'])('%s answers one of two requests', async (name) => {
      const page = await open(await twoRequests());
      const changes = watchChanges(page);
      await leaves(button(page, name), 2)();

      await doubleClick(button(page, name).first(), leaves(button(page, name), 1));
      expect(await changes()).toHaveLength(1);
    });

    test('Drop drops one of two notifications', async () => {
      const receiver = createServer((_, response) => response.writeHead(410).end()).listen(0, '127.0.0.1');
      await once(receiver, 'listening');
      onTestFinished(() => void receiver.close().closeAllConnections());
      const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
      const server = await testServer({
        files: { 'agents/helper.book': `Helper\n\nNOTIFY ${url}/a\nNOTIFY ${url}/b\n` },
      });
      await server.api.post('agents/helper/review');
      await expect.poll(async () => (await server.api.get('notifications/failing')).items).toHaveLength(2);

      const page = await open(server, '/settings?tab=connections');
      const changes = watchChanges(page);
      await doubleClick(button(page, 'Drop').first(), leaves(button(page, 'Drop'), 1));
      expect(await changes()).toHaveLength(1);
    });

    test('Send sends once, and keeps its place beside Stop', async () => {
      const page = await open(await testServer({ script: never }), '/agents/helper');
      await page.getByLabel('Message', { exact: true }).fill('Hello');
      const changes = watchChanges(page);
      const place = await button(page, 'Send').boundingBox();

      await doubleClick(button(page, 'Send'), () => button(page, 'Stop').waitFor());
      expect(await changes()).toEqual([expect.stringMatching(/chats$/), expect.stringMatching(/messages$/)]);
      expect(await button(page, 'Send').boundingBox()).toEqual(place);
    });

    test.for([
      ['webhook', 'connections'],
      ['key', 'keys'],
    ])('Make %s makes one, and leaves it on show', async ([thing, tab]) => {
      const page = await open(await testServer(), `/settings?tab=${tab}`);
      await button(page, `New ${thing}`).click();
      await page.getByLabel('What it is for').fill('Monitor');
      const changes = watchChanges(page);
      const secret = page.getByRole('dialog').getByRole('code');

      await doubleClick(button(page, `Make ${thing}`), () => secret.waitFor());
      expect(await changes()).toHaveLength(1);
      expect(await secret.isVisible()).toBe(true);
    });

    test('Create agent creates one', async () => {
      const page = await open(await testServer(), '/new-agent');
      await page.getByLabel('Name').fill('Payroll');
      const changes = watchChanges(page);

      await doubleClick(button(page, 'Create agent'), () => page.waitForURL(/payroll\/book/));
      expect(await changes()).toEqual(['books']);
    });
  });

  test('a double click starts, stops, renames, removes and erases once', async () => {
    const server = await testServer();
    writeFiles(server.workspace(), { 'projects/site/index.html': 'Hello' });
    const page = await openPage(server, '/agents/helper/workspace?tab=projects', {
      expectedErrors: /status of 404/,
    });
    const changes = watchChanges(page);
    const choose = async (name: string) => {
      await button(page, 'More').click();
      await page.getByRole('menuitem', { name }).click();
    };

    await button(page, 'Start').dblclick();
    await button(page, 'Stop').dblclick();
    await choose('Rename agent…');
    await page.getByLabel('Name', { exact: true }).fill('Aide');
    await fast(button(page, 'Rename'), () => page.waitForURL(/aide/));
    await choose('Remove agent…');
    await button(page, 'Remove').dblclick();
    await button(page, 'Erase…').dblclick();
    await page.getByLabel('Erase this work too').check();
    await fast(button(page, 'Erase'), () => page.waitForURL('/'));

    expect((await changes()).map((path) => path.split('/').at(-1))).toEqual([
      'start',
      'stop',
      'rename',
      'remove',
      'erase',
    ]);
  });

  test('a double tap answers one request, and a later tap the other', async () => {
    const page = await open(await twoRequests(), '/', PHONE);
    const allow = button(page, 'Allow once');
    const changes = watchChanges(page);
    await leaves(allow, 2)();
    const spot = await centreOf(allow.first());

    const hand = await handOn(page);
    await hand.tap(spot, 0);
    await leaves(allow, 1)();
    await hand.tap({ x: spot.x + 8, y: spot.y }, 250);
    expect(await changes()).toHaveLength(1);

    await hand.tap(spot, 60_000);
    await leaves(allow, 0)();
  });

  test('a request that slides under a resting pointer is not answered unseen', async () => {
    const server = await twoRequests();
    const page = await open(server);
    const allow = button(page, 'Allow once');
    const changes = watchChanges(page);
    await leaves(allow, 2)();
    const spot = await centreOf(allow.first());
    const hand = await handOn(page);

    const isFirst = (await page.getByRole('group').first().innerText()).includes('a.txt');
    const { items } = await server.api.get('approvals');
    const shownFirst = items.find((item: object) => JSON.stringify(item).includes('a.txt') === isFirst);
    await server.api.post(`approvals/${shownFirst.id}`, { decision: 'deny' });
    await leaves(allow, 1)();
    await page.locator('button:hover').waitFor();

    await hand.click(spot, 0);
    expect(await changes()).toEqual([]);
    await hand.click(spot, 60_000);
    await leaves(allow, 0)();
  });

  test('Enter, pressed twice or held, makes one key and leaves it on show', async () => {
    const page = await open(await testServer(), '/settings?tab=keys');
    await button(page, 'New key').click();
    await page.getByLabel('What it is for').fill('Laptop');
    const changes = watchChanges(page);
    const secret = page.getByRole('dialog').getByRole('code');

    const hand = await handOn(page);
    await hand.enter(0);
    await hand.enter(10);
    await secret.waitFor();
    await button(page, 'Done').focus();
    await hand.enter(300);
    await hand.enter(2000, true);
    expect(await changes()).toEqual(['keys']);

    // Nor does a stray click beside it lose the key.
    await hand.click({ x: 5, y: 700 }, 30_000);
    expect(await secret.isVisible()).toBe(true);
    await button(page, 'Done').focus();
    await hand.enter(60_000);
    await secret.waitFor({ state: 'detached' });
  });

  test('an action that is under way is not begun again, however late the second click', async () => {
    const server = await testServer({ script: never });
    const page = await open(server, '/agents/helper');
    await say(page, 'Hello');
    await page.route('**/cancel', () => {});
    const changes = watchChanges(page);

    const spot = await centreOf(button(page, 'Stop'));
    const hand = await handOn(page);
    for (const afterMs of [30_000, 60_000]) await hand.click(spot, afterMs);
    expect(await changes()).toHaveLength(1);
  });

  test('a double click still selects a word, and Shift+Enter still repeats', async () => {
    const page = await open(await testServer(), '/agents/helper');
    const box = page.getByLabel('Message', { exact: true });
    await box.fill('word');
    await page.keyboard.press('Shift+Enter');
    await page.keyboard.press('Shift+Enter');
    expect(await box.inputValue()).toBe('word\n\n');

    await box.dblclick({ position: { x: 10, y: 15 } });
    expect(await page.evaluate('getSelection().toString()')).toBe('word');
  });
});
