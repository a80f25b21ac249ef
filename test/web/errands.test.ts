import { expect, test } from 'vitest';
import { books, cast, cue, hand, leaving, question, stall } from '../features/team/cast.ts';
import { saying } from '../support/cue.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible } from './support.ts';

describeInBrowser('long work', (open) => {
  test('the chat shows what is handed over, live; a question is answered there or on Home; and work can be stopped', async () => {
    const ann = cue();
    const server = await testServer({
      files: books({ Boss: 'TEAM {Ann}, {Bob} and {Cy}', Ann: '', Bob: '', Cy: '' }),
      script: cast({
        Boss: leaving(
          hand('Ann', 'Count the stock'),
          hand('Bob', 'Check the prices'),
          hand('Cy', 'Call the bank'),
        ),
        Ann: (request) => saying(request, 'Counting aisle 4. ', ann.part()),
        Bob: leaving(question('Gross or <b>net</b>?', ['Gross', 'Net']), question('Which year?')),
        Cy: stall,
      }),
    });
    const chat = await server.api.newChat('boss');
    const page = await open(server, `/chats/${chat}`);
    await server.api.send(chat, 'Go');

    const handed = page.getByRole('group', { name: 'Handed over' });
    const row = (name: RegExp) => handed.getByRole('button', { name });
    await row(/Ann Working.*Counting aisle 4/).waitFor();
    await row(/Bob Waiting.*the answer to its question/).waitFor();
    await expectAccessible(page);

    const asked = page.getByRole('group', { name: 'Question from Bob' });
    await asked.getByRole('button', { name: 'Net' }).click();
    await asked.filter({ hasText: 'Gross or <b>net</b>?' }).getByText('admin answered: Net').waitFor();

    await page.getByRole('link', { name: /^Home/ }).click();
    await page.getByRole('heading', { name: 'Inbox' }).waitFor();
    await asked.getByLabel('Your answer').fill('1999');
    await page.reload();
    expect(await asked.getByLabel('Your answer').inputValue()).toBe('1999');
    await asked.getByLabel('Your answer').press('Enter');
    await asked.waitFor({ state: 'detached' });

    await page.goBack();
    await row(/Bob Done/).waitFor();
    await row(/Stop Cy/).click();
    await row(/Cy Stopped/).waitFor();
    ann.give('Twelve.');
    await row(/Ann Done/).waitFor();
    await page.getByText('Ann has finished:').first().waitFor();
    expect(await row(/Stop all/).count()).toBe(0);
  });
});
