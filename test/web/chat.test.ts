import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { deltasOf } from '../../src/core/chats/events.ts';
import { addMessage } from '../../src/core/chats/messages.ts';
import { cue, never, saying, typed } from '../support/cue.ts';
import { callTool } from '../support/model.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible, PHONE } from './support.ts';
import { chatIdOf, exchanges, say } from './user.ts';

const GREETER = `Helper

META DISCLAIMER Not legal advice.
INITIAL MESSAGE
Good **day**.
[Say hi](?message=Hi there) [Ask about](?messageDraft=What about)
`;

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

  test('opens at its end, reads back on scroll without moving, and opens at a search hit', async () => {
    const server = await testServer();
    const chatId = await server.api.newChat();
    await server.core.db.write(async (tx) => {
      for (let index = 0; index < 400; index++) {
        await addMessage(tx, { chatId, role: 'user', text: `Řádek n${index}x` });
      }
    });
    const page = await open(server, `/chats/${chatId}`);
    const topOf = async (text: string) => (await page.getByText(text).first().boundingBox())?.y;

    await expect.poll(() => topOf('n399x')).toBeLessThan(800);
    expect(await exchanges(page)).toHaveLength(26);

    const before = await page.evaluate<number>(
      `document.querySelector('[aria-label=Messages]').scrollTop = 0, document.querySelector('article p').getBoundingClientRect().y`,
    );
    await page.getByText('n314x').waitFor();
    expect(await topOf('n374x')).toBeCloseTo(before, -1);

    await page.keyboard.press('Control+k');
    await page.getByRole('combobox').fill('radek n42x');
    await page.getByRole('option', { name: /n42x/ }).waitFor();
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await page.locator('[data-sought]', { hasText: 'n42x' }).waitFor();
    await expect.poll(() => topOf('n42x')).toSatisfy((y: number) => y > 50 && y < 700);

    await page.getByRole('link', { name: /Go to the latest/ }).click();
    await page.getByText('n399x').waitFor();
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
