import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addEntry } from '../../../src/features/memory/entries.ts';
import type { Api } from '../../support/api.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { obeying, order } from '../../support/obey.ts';
import { addPerson } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';

const MEMORY = 'agents/helper/memory';

const say = async (api: Api, text: string) => (await api.ask(await api.newChat(), text)).text;

test('a memory too large for the prompt sends what bears on the message, and the rest can be searched', async () => {
  const { api, core, model } = await testServer({ script: obeying });
  const sent = async (text: string) => {
    await say(api, text);
    return JSON.stringify(model.requests.at(-1)?.body);
  };
  await say(api, order('memory_write', { text: 'The plumber is Josef Vondra' }));
  expect(await sent('Hello')).not.toContain('memory_search');

  await core.db.write(async (tx) => {
    for (let order = 0; order < 300; order++) {
      await addEntry(
        tx,
        core.agents.require('helper'),
        `Order ${order} was ${'very '.repeat(30)}late`,
        false,
      );
    }
  });
  expect(await say(api, order('memory_write', { text: 'Likes tea' }))).toBe('Saved as entry 302.');

  expect(await sent('Hello')).toMatch(/Likes tea.*of its 302 entries.*memory_search/);
  expect(await sent('Hello')).not.toContain('Vondra');
  expect(await sent('Which of the plumbers did we call about the order?')).toContain('Vondra');
  expect(model.requests.at(-1)?.prompt.length).toBeLessThan(17_000);
  expect(await say(api, order('memory_search', { query: 'plumber' }))).toBe(
    '[1] The plumber is Josef Vondra',
  );
});

describeOnBoth('entries of a memory', (newDatabase) => {
  test('a member changes only her own, and an admin any', async () => {
    const { api, workspace } = await testServer({ database: await newDatabase(), script: obeying });
    const [dana, eli] = [await addPerson(api, 'dana'), await addPerson(api, 'eli')];
    await say(dana, order('memory_write', { text: 'Likes tea' }));
    await say(api, order('memory_write', { text: 'Layoffs in May' }));
    await say(api, order('memory_write', { text: 'Doors open at nine', shared: true }));
    const texts = async (person: Api, query = '') =>
      (await person.get(MEMORY + query)).items.map(({ text }: { text: string }) => text);

    for (const [person, entry] of [
      [eli, '1'],
      [eli, '1?member=dana'],
      [dana, '2'],
      [dana, '3'],
      [dana, 'x'],
    ] as const) {
      expect((await person.call('PATCH', `${MEMORY}/${entry}`, { text: 'Mine' })).status).toBe(404);
      expect((await person.call('DELETE', `${MEMORY}/${entry}`)).status).toBe(404);
    }
    expect((await dana.call('PATCH', `${MEMORY}/1`, { text: ' ' })).status).toBe(400);

    await dana.ok('PATCH', `${MEMORY}/1`, { text: 'Likes coffee' });
    await api.ok('PATCH', `${MEMORY}/3`, { text: 'Doors open at ten' });
    await api.ok('DELETE', `${MEMORY}/2`);
    expect(await texts(dana)).toEqual(['Likes coffee']);
    expect(await texts(eli)).toEqual([]);
    expect(await texts(api)).toEqual(['Doors open at ten']);
    expect(readFileSync(join(workspace(), 'MEMORY.md'), 'utf8')).toMatch(
      /nothing.\n\n- Doors open at ten\n$/,
    );

    await api.ok('DELETE', `${MEMORY}/1?member=dana`);
    expect(await texts(dana)).toEqual([]);
  });
});
