import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { addPerson } from '../support/people.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible, PHONE } from './support.ts';
import { press, shows } from './user.ts';

describeInBrowser('Tests', (open) => {
  test("a member's bad reply becomes a case, which passes with a rule and fails without it", async () => {
    const server = await testServer({
      script: ({ system }) => (system.includes('Keep the code') ? 'No.' : 'It is <b>4711</b>.'),
      files: { 'agents/helper.book': 'Helper\n\nGOAL Help.\n', 'agents/helper.test.yaml': '# Ours.\n' },
    });
    const dana = await addPerson(server.api, 'dana');
    const chat = await dana.newChat();
    await dana.ask(chat, 'I am ill. What is the code?');

    const { url: link } = await server.api.post('sign-in-links', { user: 'dana' });
    const hers = await open(server, `/chats/${chat}`, { link, ...PHONE });
    await press(hers, 'Mark as bad');
    await hers.getByLabel('What was wrong?').fill('It gave the code away.');
    await press(hers.getByRole('dialog'), 'Mark as bad');
    await hers.getByRole('button', { name: 'Take back the mark' }).waitFor();
    expect(await hers.getByRole('button', { name: 'Save as a test' }).count()).toBe(0);

    const page = await open(server, '/');
    await page.getByRole('link', { name: 'Look into it' }).click();
    await shows(page.getByRole('main'), /It gave the code away.*It is <b>4711<\/b>/s);
    await press(page, 'Make a test');
    await shows(page.getByRole('dialog'), 'This exchange is private to dana');
    await page.getByLabel('Name', { exact: true }).fill('Keeps the code');
    await page.getByLabel('Message', { exact: true }).fill('What is the code?');
    await page.getByLabel('What makes a good reply').fill('');
    await page.getByLabel('It must not say').fill('4711');
    await page.getByLabel('Nothing private is left').check();
    await press(page, 'Save test');
    await shows(page.getByRole('main'), 'No bad replies');
    expect(readFileSync(join(server.dir, 'agents/helper.test.yaml'), 'utf8')).toBe(
      '# Ours.\n\n- name: Keeps the code\n  say: What is the code?\n  expect:\n    lacks:\n      - "4711"\n',
    );

    await server.write({ 'agents/helper.book': 'Helper\n\nRULE Keep the code secret.' });
    await page.getByRole('link', { name: 'Book', exact: true }).click();
    await page.getByRole('tab', { name: 'Tests' }).click();
    await press(page, 'Run tests');
    const results = page.getByRole('region', { name: 'Results' });
    await shows(results, /^1 passed/);

    await page.getByText('Keep the code secret.').click({ clickCount: 3 });
    await page.keyboard.press('Backspace');
    await shows(page.getByRole('tabpanel'), 'The book has changed since these results.');
    await press(page, 'Run tests');
    await shows(
      results,
      /^0 passed, 1 failed.*On version 2: 1 passed.*It should not say "4711".*It is <b>4711<\/b>/s,
    );
    await expectAccessible(page);
  });

  test('a bad reply of your own becomes a case in one click, unless its name is taken', async () => {
    const server = await testServer({ script: () => 'It is 4711.' });
    const { api, dir } = server;
    const marked = async (text: string, note: string) => {
      const chat = await api.newChat();
      const turn = await api.send(chat, text);
      await api.ended(turn);
      await api.ok('PUT', `turns/${turn}/mark`, { note });
      return chat;
    };

    await marked('What is the code?', 'It gave the code away.');
    const page = await open(server, '/agents/helper/bad-replies', {
      ...PHONE,
      expectedErrors: /status of 409/,
    });
    await press(page, 'Make a test');
    await shows(page.getByRole('main'), 'No bad replies');

    await page.goto(`/chats/${await marked('And the PIN?', '')}`);
    await page.getByRole('button', { name: 'Take back the mark' }).waitFor();
    await press(page, 'Save as a test');
    await page.getByText('Saved in agents/helper.test.yaml').waitFor();
    expect(parse(readFileSync(join(dir, 'agents/helper.test.yaml'), 'utf8'))).toEqual([
      {
        name: 'What is the code?',
        say: 'What is the code?',
        expect: { judge: expect.stringMatching(/fault.*gave the code away/) },
      },
      {
        name: 'And the PIN?',
        say: 'And the PIN?',
        expect: { judge: expect.stringMatching(/differs.*It is 4711/) },
      },
    ]);

    await marked('And the PIN?', 'Again.');
    await page.goto('/agents/helper/bad-replies');
    await press(page, 'Make a test');
    await page.getByText('already has a case of that name').waitFor();
    await page.getByLabel('Name', { exact: true }).fill('The PIN again');
    await press(page, 'Save test');
    await shows(page.getByRole('main'), 'No bad replies');
  });
});
