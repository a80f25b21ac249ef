import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeOnBoth } from '../../support/databases.ts';
import { writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';

const book = (stem: string, name: string, body = 'GOAL Help.') => ({
  [`agents/${stem}.book`]: `${name}\n${body}\n`,
});

async function shelf(files: Record<string, string>, database?: string) {
  const server = await testServer({ files, database });
  const file = (stem: string) => join(server.dir, 'agents', `${stem}.book`);
  const read = () => server.core.bookshelf.refresh();

  /** The id of each agent, by the stem of its file. */
  const ids = async (): Promise<Record<string, string>> => {
    const { items } = await server.api.get('agents');
    const stemOf = (path: string) => path.replace(/^agents\/|\.book$/g, '');
    return Object.fromEntries(
      items.map((agent: { id: string; book: { path: string } }) => [stemOf(agent.book.path), agent.id]),
    );
  };
  const remove = (stem: string) => {
    rmSync(file(stem));
    return read();
  };
  return { server, api: server.api, write: server.write, file, read, remove, ids, before: await ids() };
}

test('two agents keep their own through a clash of names, and a restart in the middle of it', async () => {
  const { server, write, ids, before } = await shelf({
    ...book('trial', 'Trial'),
    ...book('support', 'Support'),
  });

  await write(book('trial', 'Support'));
  await server.restart();
  await write(book('support', 'Support Old'));
  expect(await ids()).toEqual(before);
  expect(await server.api.get('agents/support')).toMatchObject({ id: before.trial });
});

test.each([true, false])(
  "an agent that takes a removed one's name stays itself (read between: %s)",
  async (isRead) => {
    const { write, file, read, ids, before } = await shelf({
      ...book('beta', 'Beta'),
      ...book('gamma', 'Gamma'),
    });

    rmSync(file('beta'));
    if (isRead) await read();
    await write(book('gamma', 'Beta'));
    expect(await ids()).toEqual({ gamma: before.gamma });
  },
);

test('a book that is moved over another stays itself, and a checkout brings both back', async () => {
  const files = { ...book('beta', 'Beta'), ...book('gamma', 'Gamma') };
  const { write, file, read, ids, before } = await shelf(files);

  renameSync(file('gamma'), file('beta'));
  await read();
  expect(await ids()).toEqual({ beta: before.gamma });

  await write(book('beta', 'Delta'));
  await write(files);
  expect(await ids()).toEqual(before);
});

test('a book that clashed does not inherit when the other is removed, nor does a namesake elsewhere', async () => {
  const { server, write, remove, ids, before } = await shelf(book('support', 'Support'));

  await write(book('second', 'Support', 'GOAL Sell.'));
  await server.restart();
  await remove('support');
  const { second } = await ids();
  await remove('second');
  await write(book('third', 'Support', 'GOAL Buy.'));
  expect(new Set([before.support, second, (await ids()).third]).size).toBe(3);
});

test('a name that a broken book has given up leads to the agent that now has it, and both are listed', async () => {
  const { api, write, ids, before } = await shelf({ ...book('a', 'Ann'), ...book('b', 'Bob') });

  await write(book('a', 'Amy', 'HARNESS nonesuch'));
  await write(book('b', 'Ann'));
  expect(await ids()).toEqual(before);
  expect(await api.get('agents/ann')).toMatchObject({ id: before.b });
});

describeOnBoth('a new book where a removed one was', (newDatabase) => {
  test('is a new agent if it comes from a template, with an offer to restore that works', async () => {
    const { server, api, write, file, ids } = await shelf(book('helper', 'Helper'), await newDatabase());
    const { agent: old, source } = await api.post('books', { name: 'Payroll' });
    await api.ask(await api.newChat('payroll'), 'Salaries');
    await api.post('agents/payroll/plans', { message: 'Pay.', schedule: '@daily' });

    rmSync(file('payroll'));
    const { agent, diagnostics } = await api.post('books', { name: 'Payroll' });
    expect(agent.id).not.toBe(old.id);
    expect((await api.get('agents/payroll/chats')).items).toEqual([]);
    expect((await api.get('agents/payroll/plans')).items).toEqual([]);
    expect(diagnostics).toMatchObject([{ suggestion: expect.stringContaining(`META ID ${old.id}`) }]);

    // Its text is the same as the old one's, and it is still the one that comes back.
    rmSync(file('payroll'));
    await server.restart();
    await write({ 'agents/payroll.book': source });
    expect(await ids()).toMatchObject({ payroll: agent.id });

    await write({ 'agents/payroll.book': `${source}\nMETA ID ${old.id}\n` });
    expect((await api.get('agents/payroll/plans')).items).toMatchObject([{ agentId: old.id }]);
  });

  test('is a new agent if it is saved through the API, even with an error that is mended after a restart', async () => {
    const { server, api, write, remove, ids, before } = await shelf(
      book('payroll', 'Payroll'),
      await newDatabase(),
    );
    await remove('payroll');

    await api.ok('PUT', 'books/file', {
      path: 'agents/payroll.book',
      source: 'Payroll\nHARNESS nonesuch',
      revision: null,
    });
    await server.restart();
    await write(book('payroll', 'Payroll'));
    expect(await ids()).toEqual({ payroll: expect.not.stringMatching(`${before.payroll}`) });
  });
});

test('a file that vanishes and comes back is the same agent, still paused, and the log says both', async () => {
  const { server, api, file, remove, read, before } = await shelf(book('helper', 'Helper'));
  const source = readFileSync(file('helper'), 'utf8');
  await api.post('agents/helper/pause');

  await remove('helper');
  for (const text of ['', `${source}RULE Be brief.`]) {
    writeFiles(server.dir, { 'agents/helper.book': text });
    await read();
  }
  expect(await api.get('agents/helper')).toMatchObject({ id: before.helper, isPaused: true });
  expect(JSON.stringify(server.logs)).toMatch(/Helper is archived.*Helper is restored/);
});
