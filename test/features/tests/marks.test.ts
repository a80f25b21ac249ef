import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeOnBoth } from '../../support/databases.ts';
import { addPerson } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';
import { TESTS } from './support.ts';

describeOnBoth('A bad reply', (newDatabase) => {
  test("is seen only by admins, and a member's becomes a case only once an admin has vouched for its words", async () => {
    const { api, dir } = await testServer({ database: await newDatabase() });
    const [dana, eli] = [await addPerson(api, 'dana'), await addPerson(api, 'eli')];
    const chat = await dana.newChat();
    const first = (await dana.ask(chat, 'I earn 90,000.')).turnId;
    const second = (await dana.ask(chat, 'Is that much?')).turnId;
    const marks = async () => (await api.get('agents/helper/marks')).items;

    await dana.ok('PUT', `turns/${first}/mark`, {});
    await dana.ok('PUT', `turns/${second}/mark`, { note: 'Short' });
    await dana.ok('PUT', `turns/${second}/mark`, { note: 'Rude' });
    expect(await marks()).toMatchObject([
      { by: 'dana', note: 'Rude', message: 'Is that much?', reply: 'OK' },
      { turnId: first },
    ]);
    expect((await dana.get(`chats/${chat}/marks`)).items).toEqual([
      { turnId: second, note: 'Rude' },
      { turnId: first, note: '' },
    ]);

    expect((await api.get('needs')).items).toMatchObject([{ title: 'Helper has 2 replies marked as bad' }]);
    expect((await dana.get('needs')).items).toEqual([]);

    const asEli = [
      ['GET', 'agents/helper/marks'],
      ['GET', `chats/${chat}/marks`],
      ['DELETE', `turns/${first}/mark`],
      ['GET', `turns/${first}/case`],
    ] as const;
    expect(
      await Promise.all(asEli.map(async ([method, path]) => (await eli.call(method, path)).status)),
    ).toEqual([403, 404, 404, 403]);

    expect(await api.get(`turns/${second}/case`)).toMatchObject({
      name: '',
      messages: ['I earn 90,000.', 'Is that much?'],
      privateTo: 'dana',
    });
    const save = (fields: object) =>
      api.call('POST', `turns/${second}/case`, {
        name: 'Is kind',
        say: 'Is 1 much?',
        expect: { judge: 'It is kind.' },
        ...fields,
      });
    expect((await save({})).body.error.code).toBe('private_exchange');
    expect((await save({ mayShare: true, expect: {} })).body.error.message).toContain('expects nothing');
    expect(existsSync(join(dir, TESTS))).toBe(false);

    const statuses = (await Promise.all([save({ mayShare: true }), save({ mayShare: true })])).map(
      ({ status }) => status,
    );
    expect(statuses.sort()).toEqual([201, 409]);
    expect(readFileSync(join(dir, TESTS), 'utf8')).toBe(
      '- name: Is kind\n  say: Is 1 much?\n  expect:\n    judge: It is kind.\n',
    );
    expect(await marks()).toMatchObject([{ turnId: first }]);

    await dana.ok('DELETE', `chats/${chat}`);
    expect(await marks()).toEqual([]);
  });
});
