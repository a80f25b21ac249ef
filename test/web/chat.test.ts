import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { deltasOf } from '../../src/core/chats/events.ts';
import { addMessage } from '../../src/core/chats/messages.ts';
import { ManualClock } from '../support/clock.ts';
import { cue, never, saying, typed } from '../support/cue.ts';
import { callTool } from '../support/model.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible, PHONE } from './support.ts';
import { chatIdOf, exchanges, press, say, shows } from './user.ts';

const GREETER = `Helper

META DISCLAIMER Not legal advice.
INITIAL MESSAGE
Good **day**.
[Say hi](?message=Hi there) [Ask about](?messageDraft=What about)
`;

const REFUSAL = { text: '', finishReason: 'content_filter' };

const boxOf = (page: Page) => page.getByLabel('Message', { exact: true });

describeInBrowser('a chat', (open) => {
  test('greets, streams a reply as Markdown, and keeps it and a draft over a reload', async () => {
    const rest = cue();
    const server = await testServer({
      files: { 'agents/helper.book': GREETER },
      script: (request) => saying(request, 'First **part**', rest.promise),
    });
    const page = await open(server, '/', { permissions: ['clipboard-read', 'clipboard-write'] });
    await page
      .getByRole('main')
      .getByRole('link', { name: /Helper/ })
      .click();
    await page.getByText('Not legal advice.').waitFor();
    await page.getByText('Good day.').waitFor();
    await expectAccessible(page);

    await page.getByRole('button', { name: 'Say hi' }).click();
    await page.locator('strong', { hasText: 'part' }).waitFor();
    rest.give('\n\n```js\nconst a = 1;\n```\n\n- [x] done\n\n| a |\n|---|\n| b |');
    await page.locator('.hljs-keyword', { hasText: 'const' }).waitFor();
    await page.getByRole('button', { name: 'Copy reply' }).waitFor();
    await page.getByRole('button', { name: 'Copy code' }).click();
    await expect.poll(() => page.evaluate('navigator.clipboard.readText()')).toBe('const a = 1;');
    await expectAccessible(page);

    await page.getByLabel('Message', { exact: true }).fill('Half a thought');
    await page.reload();
    await expect
      .poll(() => exchanges(page))
      .toEqual([expect.stringMatching(/^Hi there First part js const/)]);
    expect(await page.getByLabel('Message', { exact: true }).inputValue()).toBe('Half a thought');
  });

  test('says what a message waits for, stops a turn, and puts its retry last', async () => {
    const server = await testServer({ script: (request) => saying(request, 'Hmm') });
    const page = await open(server, '/agents/helper');
    await say(page, 'One');
    await page.getByText('Hmm').waitFor();
    await page.getByLabel('Message', { exact: true }).fill('Two');
    await page.getByRole('button', { name: 'Queue for after this turn' }).click();
    await page.getByText('Waiting for the earlier messages').waitFor();

    server.model.script = (request) => `Re ${typed(request)}`;
    await page.getByRole('button', { name: 'Stop' }).click();
    await page.getByText('Re Two').waitFor();
    await page.getByRole('button', { name: 'Retry' }).click();

    const inTurnOrder = [expect.stringMatching(/^Two Re Two/), expect.stringMatching(/^One Re .*One/)];
    await expect.poll(() => exchanges(page)).toEqual(inTurnOrder);
    await page.reload();
    await expect.poll(() => exchanges(page)).toEqual(inTurnOrder);
  });

  test("Stop in the goal chat ends one's own turn, and not the wake-up beside it", async () => {
    const server = await testServer({ script: never });
    const { api, model } = server;
    const plan = await api.post('agents/helper/plans', { message: 'Look', cronExpression: '0 3 1 1 *' });
    const wakeUp = await api.until((await api.post(`plans/${plan.id}/run`)).turnId, { state: 'running' });
    const own = await api.send(wakeUp.chatId, 'Hello');
    await model.request(1);

    const page = await open(server, `/chats/${wakeUp.chatId}`);
    await page.getByRole('button', { name: 'Stop' }).click();
    await api.until(own, { state: 'cancelled' });
    expect(await api.turn(wakeUp.id)).toMatchObject({ state: 'running' });
  });

  test('steers a working agent, shows when it has seen the message, and keeps one reply below both', async () => {
    const [step, answer] = [cue<ReturnType<typeof callTool>>(), cue()];
    const server = await testServer({ script: ({ prompt }) => (prompt === 'No, b' ? answer : step).promise });
    const page = await open(server, '/agents/helper');
    await say(page, 'Edit a');
    await page.getByRole('button', { name: 'Stop' }).waitFor();
    await say(page, 'No, b');
    await page.getByText('Not seen yet').waitFor();

    step.give(callTool('list_files', {}));
    await page.getByText('The agent has seen it').waitFor();
    answer.give('Edited b');

    const asOne = [expect.stringMatching(/^Edit a No, b .*Edited b/)];
    await expect.poll(() => exchanges(page)).toEqual(asOne);
    await page.reload();
    await expect.poll(() => exchanges(page)).toEqual(asOne);
  });

  test('folds thinking and tool calls, and unfolds them where they are', async () => {
    const server = await testServer({
      script: (request) =>
        request.toolResults[0]
          ? saying(request, 'Written.')
          : callTool('write_file', { path: 'a.txt', content: 'a' }),
    });
    const page = await open(server, '/agents/helper');
    await say(page, 'Write');
    await page.getByText('Written.').waitFor();

    const [{ id: turnId, chatId }] = (await server.api.get('turns')).items;
    const thinking = page.getByRole('button', { name: 'Thinking' });
    const text = 'Pondering\n'.repeat(99);
    // The page may not be listening yet.
    await expect
      .poll(() => {
        server.core.db.broadcast(deltasOf(chatId), { type: 'thinking', turnId, attempt: 1, offset: 0, text });
        return thinking.count();
      })
      .toBe(1);
    const folded = await thinking.boundingBox();
    expect(await page.getByText('Pondering').count()).toBe(0);

    await page.getByRole('button', { name: 'write_file a.txt' }).click();
    await page.getByText('"content": "a"').waitFor();
    await thinking.click();
    await page.getByText('Pondering').waitFor();
    await page.getByRole('button', { name: 'Go to the end' }).waitFor();
    expect(await thinking.boundingBox()).toEqual(folded);
  });

  test('keeps markup in messages, names and titles as text, and loads no image', async () => {
    const markup = '<img src=/probe onerror=alert(1)><script>alert(2)</script>';
    const server = await testServer({
      files: {
        'agents/helper.book': `Helper\n\nMETA FULLNAME ${markup}\nMETA IMAGE /probe\nMETA COLOR url(/probe)\n`,
      },
    });
    server.model.script = () =>
      `${markup}\n\n![chart](${server.model.url}/probe) ![](/probe) [click](javascript:alert(3)) The end.`;
    const page = await open(server, '/agents/helper');
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));

    await page.getByRole('heading', { name: markup }).waitFor();
    await say(page, markup);
    await page.getByText('The end.').waitFor();
    await page.getByRole('heading', { name: markup, level: 1 }).waitFor();

    const article = page.getByRole('article');
    expect((await article.innerText()).split(markup)).toHaveLength(3);
    expect(await page.getByRole('main').locator('img, script').count()).toBe(0);
    expect(await article.getByRole('link').allInnerTexts()).toEqual(['Image: chart']);
    expect(requests.filter((url) => url.includes('probe'))).toEqual([]);
  });

  test('puts picked, pasted and dropped files in the workspace, and names them to the agent', async () => {
    const server = await testServer();
    const page = await open(server, '/agents/helper');
    const box = page.getByLabel('Message', { exact: true });
    const holding = (name: string) =>
      `(() => { const data = new DataTransfer(); data.items.add(new File(['${name}'], '${name}')); return data })()`;

    await page
      .locator('[type=file]')
      .setInputFiles({ name: 'picked.txt', mimeType: 'text/plain', buffer: Buffer.from('picked.txt') });
    await box.dispatchEvent('drop', { dataTransfer: await page.evaluateHandle(holding('dropped.txt')) });
    await page.evaluate(
      `document.querySelector('textarea').dispatchEvent(new ClipboardEvent('paste', { bubbles: true, clipboardData: ${holding('pasted.txt')} }))`,
    );
    await say(page, 'Read these');

    const prompt = typed(await server.model.request(0));
    for (const name of ['picked.txt', 'dropped.txt', 'pasted.txt']) {
      const path = `attachments/${chatIdOf(page)}/${name}`;
      expect(prompt).toContain(`Attached file: ${path}`);
      expect(readFileSync(join(server.workspace(), path), 'utf8')).toBe(name);
      await page.getByRole('link', { name }).waitFor();
    }
    expect(await server.api.texts(chatIdOf(page), 'user')).toEqual(['Read these']);
  });

  test('is renamed, exported and deleted by keyboard alone', async () => {
    const server = await testServer();
    const page = await open(server, '/agents/helper', { expectedErrors: /status of 404/ });
    await say(page, 'Hello');
    await page.getByRole('button', { name: 'Copy reply' }).waitFor();

    async function choose(name: string) {
      await page.getByRole('button', { name: 'More' }).press('Enter');
      await page.locator('[role=menu]:focus-within').waitFor();
      const focused = () => page.locator(':focus').innerText();
      for (let item = await focused(); item !== name; item = await focused()) {
        await page.keyboard.press('ArrowDown');
        await expect.poll(focused).not.toBe(item);
      }
      await page.keyboard.press('Enter');
    }

    await choose('Rename chat…');
    await page.locator('[role=dialog] input:focus').waitFor();
    await expectAccessible(page);
    await page.keyboard.type('Greetings');
    await page.keyboard.press('Enter');
    await page.getByRole('link', { name: 'Greetings' }).waitFor();
    await page.locator('[aria-label=More]:focus').waitFor();

    const download = page.waitForEvent('download');
    await choose('Export as Markdown');
    expect(await readText(await (await download).createReadStream())).toMatch(/^# Greetings\n.*Hello.*OK/s);

    await choose('Delete chat…');
    await page.locator('[role=dialog] button:focus', { hasText: 'Cancel' }).waitFor();
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.waitForURL('/agents/helper');
    expect((await server.api.get('agents/helper/chats')).items).toEqual([]);
  });

  test('opens at its end and reads back without moving; a search hit opens it live at that place', async () => {
    const server = await testServer({
      script: ({ prompt, toolResults }) => {
        if (prompt.endsWith('Doomed')) return REFUSAL;
        const tools = Array.from({ length: 12 }, () => ({ name: 'list_files', input: {} }));
        return toolResults.length > 0 ? 'Twelve later' : { tools };
      },
    });
    const chatId = await server.api.newChat();
    const fill = (from: number, to: number) =>
      server.core.db.write(async (tx) => {
        for (let index = from; index < to; index++) {
          await addMessage(tx, { chatId, role: 'user', text: `Line n${index}x` });
        }
      });
    await fill(0, 30);
    await server.api.ask(chatId, 'Řádek sought');
    const doomed = await server.api.send(chatId, 'Doomed');
    await server.api.ended(doomed);
    await fill(30, 160);

    const page = await open(server, `/chats/${chatId}`);
    const topOf = async (text: string) => (await page.getByText(text).last().boundingBox())?.y;
    const scrollTo = (top: number) =>
      page.evaluate<number>(
        `document.querySelector('[aria-label=Messages]').scrollTop = ${top}, document.querySelector('article p').getBoundingClientRect().y`,
      );

    await expect.poll(() => topOf('n159x')).toBeLessThan(800);
    expect(await exchanges(page)).toHaveLength(26);
    const before = await scrollTo(0);
    await page.getByText('n74x').waitFor();
    expect(await topOf('n134x')).toBeCloseTo(before, -1);

    async function seek() {
      await page.keyboard.press('Control+k');
      await page.getByRole('combobox').fill('n159x');
      await page.getByRole('option', { name: /n159x/ }).waitFor();
      // The last query's hit is still listed.
      await page.getByRole('combobox').fill('radek sought');
      await page.keyboard.press('Enter');
      await page.locator('[data-sought]', { hasText: /Řádek sought.*Twelve later/ }).waitFor();
      await expect.poll(() => topOf('Twelve later')).toSatisfy((y: number) => y > 50 && y < 700);
    }
    await seek();
    await expectAccessible(page);
    await scrollTo(0);
    await page.getByRole('article').getByText('n0x').waitFor();
    await scrollTo(99_999);
    await page.getByText('n100x').waitFor();
    expect(await page.getByText('n159x').count()).toBe(0);

    server.model.script = () => 'Saved';
    await press(page, 'Retry');
    await expect.poll(() => topOf('Saved')).toSatisfy((y: number) => y > 50 && y < 800);
    expect((await exchanges(page)).slice(-2)).toEqual(['Line n159x', expect.stringMatching(/^Doomed/)]);

    await seek();
    await say(page, 'From the past');
    await expect.poll(() => topOf('From the past')).toBeLessThan(800);
  });

  test('shows one true outcome for a turn that failed, was denied, was held or hangs, and exports the same', async () => {
    const clock = new ManualClock();
    const server = await testServer({
      clock,
      files: { 'agents/helper.book': 'Helper\n\nPERMISSIONS ask\n' },
      script: () => REFUSAL,
    });
    const { api, model } = server;
    const page = await open(server, '/agents/helper');
    const last = page.getByRole('article').last();

    await say(page, 'Twice unlucky');
    await press(page, 'Retry');
    await shows(last, /1 earlier try\s+This turn failed/);
    model.script = () => 'Lucky';
    await press(page, 'Retry');
    await shows(last, /^Twice unlucky\s+(H\s+)?2 earlier tries\s+Lucky/);
    await press(page, '2 earlier tries');
    expect(await page.getByText('This turn failed').count()).toBe(2);

    model.script = ({ toolResults }) =>
      toolResults[0] ? 'Left it' : callTool('write_file', { path: 'a', content: '' });
    await say(page, 'Write');
    await press(page, 'Deny…');
    await page.getByLabel('Reason').press('Enter');
    await page.getByRole('button', { name: 'write_file a denied' }).waitFor();
    await page.getByText('Left it').waitFor();

    model.script = () => ({ status: 401, body: { error: { message: 'Bad key' } } });
    await say(page, 'Held');
    await page.getByRole('button', { name: 'Lift the hold' }).waitFor();
    await shows(last, /^Held\s+(H\s+)?Waiting for a harness/);
    expect(await page.getByRole('main').getByText('is on hold').count()).toBe(1);
    model.script = () => 'Free';
    await press(page, 'Lift the hold');
    await shows(last, /1 earlier try\s+Free/);
    await page.getByText('is on hold').waitFor({ state: 'detached' });

    // The second fails only after the third has arrived.
    const verdict = cue<typeof REFUSAL>();
    model.script = (request) => (typed(request) === 'Refused' ? verdict.promise : saying(request, 'Half'));
    const chatId = chatIdOf(page);
    await api.send(chatId, 'Refused');
    const hung = await api.send(chatId, 'Hang');
    verdict.give(REFUSAL);
    await shows(last, 'Half');
    clock.advance(1000);
    await api.until(hung, { partialText: 'Half' });
    clock.advance(3 * 60_000);
    await page.reload();
    await shows(last, /Silent for 3 minutes.*name another MODEL/s);
    expect(await last.innerText()).not.toContain('Working');
    await expectAccessible(page);

    model.script = (request) => saying(request, 'Again');
    await press(page, 'Stop and retry');
    await shows(last, /^Hang\s+(H\s+)?Again\s+Working/);
    await press(page, 'Stop');
    await api.until(hung, { state: 'cancelled', partialText: 'Again' });

    await press(page, 'More');
    const saving = page.waitForEvent('download');
    await page.getByRole('menuitem', { name: 'Export as Markdown' }).click();
    const download = await saving;
    expect(download.suggestedFilename()).toMatch(`-twice-unlucky-${chatId.slice(-6)}.md`);

    const sections = (await readText(await download.createReadStream())).split(/^## .*\n\n/m).slice(1);
    expect(sections.map((section) => section.replace(/<\/summary>.*<\/details>|<\w+>/gs, '').trim())).toEqual(
      [
        ...['Twice unlucky', '2 earlier tries\n\nLucky'],
        ...['Write', '- Tool `write_file`: denied\n\nLeft it'],
        ...['Held', '1 earlier try\n\nFree'],
        ...['Refused', expect.stringMatching(/^> This turn failed\. .*$/)],
        ...['Hang', 'Again\n\n> Stopped.'],
      ],
    );
  });

  test('keeps a draft and its files across tabs and reloads, and lets go of them once they are sent', async () => {
    const server = await testServer({ files: { 'agents/helper.book': GREETER } });
    const page = await open(server, '/agents/helper', { expectedErrors: /status of 413|net::ERR_/ });
    const chats = async () => (await server.api.get('agents/helper/chats')).items;

    await boxOf(page).fill('Begun here');
    await page
      .locator('[type=file]')
      .setInputFiles({ name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('abc') });
    await press(page, 'Ask about');
    const tab = await page.context().newPage();
    await tab.goto('/agents/helper');
    await tab.getByRole('button', { name: 'Remove a.txt' }).waitFor();
    expect(await boxOf(tab).inputValue()).toBe('Begun here\nWhat about');
    await boxOf(tab).fill('Ended there');
    await expect.poll(() => boxOf(page).inputValue()).toBe('Ended there');

    await tab.route('**/messages', (route) => route.fulfill({ status: 413 }), { times: 1 });
    await press(tab, 'Send');
    await tab.getByText('Not sent.').first().waitFor();
    expect(await chats()).toEqual([]);

    // The server takes the message, and the page is reloaded before it hears so.
    const taken = cue<unknown>();
    await tab.route('**/messages', (route) => route.fetch().then(taken.give), { times: 1 });
    await press(tab, 'Send');
    await taken.promise;
    await tab.reload();
    await tab.getByRole('link', { name: 'Download a.txt' }).waitFor();

    for (const each of [tab, page]) {
      await expect.poll(() => boxOf(each).inputValue()).toBe('');
      expect(await each.getByRole('list', { name: 'Attachments' }).count()).toBe(0);
    }
    expect(await chats()).toHaveLength(1);
    expect(await server.api.texts(chatIdOf(tab), 'user')).toEqual(['Ended there']);
    expect(readFileSync(join(server.workspace(), `attachments/${chatIdOf(tab)}/a.txt`), 'utf8')).toBe('abc');
  });

  test('fits a phone, with the agents in a drawer', async () => {
    const server = await testServer({
      script: (request) =>
        saying(request, `${'long'.repeat(99)}\n\n\`\`\`\n${'wide '.repeat(99)}\n\`\`\``, never()),
    });
    const page = await open(server, '/', PHONE);
    await page.getByRole('button', { name: 'Menu' }).tap();
    await page.getByRole('dialog').getByRole('link', { name: 'Helper' }).tap();
    await page.getByLabel('Message', { exact: true }).fill('word'.repeat(99));
    await page.getByRole('button', { name: 'Send' }).tap();
    await page.getByRole('button', { name: 'Copy code' }).waitFor();

    const widths = `[document.body, document.querySelector('[aria-label=Messages]')].map((part) => part.scrollWidth)`;
    expect(await page.evaluate(widths)).toEqual([375, 375]);
    await expectAccessible(page);
  });
});
