import { expect, test } from 'vitest';
import { obeying, order } from '../support/obey.ts';
import { addPerson } from '../support/people.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible, PHONE } from './support.ts';
import { press, shows } from './user.ts';

describeInBrowser('Memory', (open) => {
  test('a member reads, edits and deletes her entries', async () => {
    const server = await testServer({ script: obeying });
    const dana = await addPerson(server.api, 'dana');
    for (const text of ['Likes <b>tea</b>', 'Lives in Brno']) {
      await dana.ask(await dana.newChat(), order('memory_write', { text }));
    }

    const { url: link } = await server.api.post('sign-in-links', { user: 'dana' });
    const page = await open(server, '/agents/helper', { link, ...PHONE });
    await page.getByRole('link', { name: 'Memory', exact: true }).click();
    await shows(page.getByRole('main'), 'Likes <b>tea</b>');
    await expectAccessible(page);

    await press(page, 'Edit entry 1');
    await page.getByLabel('What to remember').fill('Likes coffee');
    await press(page, 'Save entry');
    await shows(page.getByRole('main'), 'Likes coffee');

    await press(page, 'Delete entry 2');
    await press(page.getByRole('dialog'), 'Delete');
    await page.getByText('Lives in Brno', { exact: true }).waitFor({ state: 'detached' });
    expect((await dana.get('agents/helper/memory')).items).toMatchObject([{ text: 'Likes coffee' }]);
  });
});
