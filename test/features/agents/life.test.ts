import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { runScript } from '../../../src/db/migrations/script.ts';
import type { Feature } from '../../../src/features/feature.ts';
import { directoryOf, requireRemote } from '../../../src/features/mcp-servers/directory.ts';
import { findLogin, saveLogin } from '../../../src/features/mcp-servers/oauth/logins.ts';
import { toolNameOf } from '../../../src/features/team/teammates.ts';
import { FEATURES } from '../../../src/server/features.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { describeWith } from '../../support/needs.ts';
import { obeying, order } from '../../support/obey.ts';
import { writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { branch, GIT, refusal, withProject } from '../projects/rig.ts';

const BOOKS = {
  'agents/base.book':
    'Base\n\nGOAL Help.\nPERMISSIONS read-only\nKNOWLEDGE ./facts.md\nSCHEDULE every 2 hours\nLook.\n',
  'agents/facts.md': 'Zebras are striped.',
  'agents/boss.book': 'Boss\n\nTEAM Ask {Base} about zebras.\n\nRULE Be brief.\n',
  'agents/heir.book': 'Heir\n\nFROM Base\nRULE Be kind.\n',
  'agents/far/away.book': 'Away\n\nFROM {Base}\n',
};

test('a rename, a removal and a restoration keep the agent, and mend the books that refer to it', async () => {
  const { api, dir, core, write } = await testServer({ files: BOOKS });
  const read = (name: string) => readFileSync(join(dir, `agents/${name}.book`), 'utf8');
  const { id } = await api.get('agents/base');
  const inherited = core.agents.require('heir').definition;

  expect((await api.call('POST', 'agents/base/rename', { name: 'boss' })).body.error.code).toBe('name_taken');
  expect(await api.post('agents/base/rename', { name: 'Root', mend: true })).toMatchObject({
    agent: { id, slug: 'root' },
    mended: ['agents/boss.book', 'agents/far/away.book', 'agents/heir.book'],
    left: [],
  });
  expect(read('heir')).toBe('Heir\n\nFROM {Root}\nRULE Be kind.\n');
  expect([...core.bookshelf.diagnostics.keys()]).toEqual([]);

  // The old name leads to it until another agent has that name.
  expect((await api.get('agents/base')).id).toBe(id);
  expect(await api.post('books', { name: 'Base' })).toMatchObject({ path: 'agents/base-2.book' });
  expect((await api.get('agents/base')).id).not.toBe(id);

  // The knowledge's path would mean something else in the other folder.
  await write({ 'agents/base.book': `${read('base')}NOTE Last edit.\n` });
  const source = read('base');
  expect(await api.post('agents/root/remove', { mend: true })).toMatchObject({
    agent: { isArchived: true },
    mended: ['agents/boss.book', 'agents/heir.book'],
    left: ['agents/far/away.book'],
  });
  expect(read('boss')).toBe('Boss\n\nRULE Be brief.\n');
  expect(read('heir')).not.toMatch(/FROM|SCHEDULE/);
  expect(core.agents.require('heir').definition).toEqual(inherited);
  expect((await api.get('agents?removed=true')).items).toMatchObject([{ id }]);

  expect(await api.post('agents/root/restore')).toMatchObject({ id, isArchived: false });
  expect(read('base')).toBe(source);

  // Meanwhile another agent takes both its path and its name.
  await api.post('agents/root/remove');
  await api.ok('PUT', 'books/file', { path: 'agents/base.book', source: 'Root\n', revision: null });
  expect((await api.call('POST', `agents/${id}/restore`, {})).body.error.code).toBe('name_taken');
  expect(await api.post(`agents/${id}/restore`, { name: 'Old Root' })).toMatchObject({
    id,
    slug: 'old-root',
    book: { path: 'agents/base-3.book', diagnostics: [] },
  });
  expect((await api.get(`agents/${id}/plans`)).items).toMatchObject([{ message: 'Look.', state: 'active' }]);

  // Its parent is gone, and so its book would be nobody's.
  await write({ 'agents/kid.book': 'Kid\nFROM Boss\n' });
  await api.post('agents/kid/remove');
  await api.post('agents/boss/remove');
  const refused = await api.call('POST', 'agents/kid/restore', { name: 'Child' });
  expect(refused).toMatchObject(refusal('book_broken', 'No agent is named "Boss"'));
  expect(existsSync(join(dir, 'agents/kid.book'))).toBe(false);
});

/** It knows nothing of erasing. */
const stars: Feature = {
  name: 'stars',
  tables: {
    durable: [],
    migrations: [
      (tx) =>
        runScript(
          tx,
          `create table stars (id text primary key, "agentId" text not null references agents);

           create table moons ("starId" text references stars, "agentId" text not null);`,
        ),
    ],
  },
  open: () => ({}),
};

describeOnBoth('Erasing an agent', (newDatabase) => {
  test('leaves nothing of it but the ledger, in any table or folder, and nothing else is touched', async () => {
    const server = await testServer({
      files: {
        ...BOOKS,
        'agents/heir.book': 'Heir\n',
        'agents/far/away.book': 'Away\n',
        'agents/base.book': `${BOOKS['agents/base.book']}TEAM {Heir}\n`,
      },
      database: await newDatabase(),
      features: [...FEATURES, stars],
      script: obeying,
    });
    const { api, core, dir } = server;
    const { id, workspace } = core.agents.require('base');

    const chatId = await api.newChat('base');
    await api.fetch(`/api/v1/chats/${chatId}/attachments?name=a.txt`, { method: 'POST', body: 'Hello' });
    await api.ask(chatId, order('memory_write', { text: 'Zebras bite.' }));
    await api.ask(chatId, order(toolNameOf('heir', new Set()), { message: 'Do they?' }));
    const bossChatId = await api.newChat('boss');
    await api.ask(bossChatId, order(toolNameOf('base', new Set()), { message: 'Stripes?' }));
    await api.post('agents/base/hooks', { label: 'Alerts' });
    await api.post('agents/base/pause');
    await api.send(chatId, 'This one waits.');
    await core.db.write(async (tx) => {
      await sql`insert into stars values ('vega', ${id})`.execute(tx.sql);
      await sql`insert into moons values ('vega', ${id})`.execute(tx.sql);
    });
    writeFiles(`${workspace}@dana`, { 'projects/site/index.html': 'Hi' });
    await api.post('agents/base/projects/site/start?member=dana');
    expect((await api.get('agents/heir/chats?kind=team')).items).toHaveLength(1);

    const erase = (losses?: string[]) => api.call('POST', `agents/${id}/erase`, { losses });
    expect((await erase()).body.error.code).toBe('agent_not_removed');
    await server.write({ 'agents/base.book': 'Base\nPERMISSIONS nope\n' });
    await api.post('agents/base/remove');
    expect((await erase()).body.error.message).toContain("The project site is in a member's workspace.");
    expect(existsSync(workspace)).toBe(true);
    expect((await erase((await api.get(`agents/${id}/erasure`)).losses)).status).toBe(204);

    const tablesWith = async (text: RegExp) => {
      const names = await (core.db.dialect === 'sqlite'
        ? sql<{ name: string }>`select name from sqlite_schema where type = 'table' and name not glob '*_*'`
        : sql<{ name: string }>`select tablename as name from pg_tables where schemaname = current_schema()`
      ).execute(core.db.sql);
      const found: string[] = [];
      for (const { name } of names.rows) {
        const { rows } = await sql`select * from ${sql.table(name)}`.execute(core.db.sql);
        if (text.test(JSON.stringify(rows))) found.push(name);
      }
      return found;
    };
    await expect.poll(() => tablesWith(new RegExp(`${chatId}|Zebras|Do they|nope`))).toEqual([]);
    expect(await tablesWith(new RegExp(id))).toEqual(['spend']);

    const paths = readdirSync(join(dir, '.retinue'), { recursive: true, encoding: 'utf8' });
    expect(paths.filter((path) => path.includes(id) || path.includes(chatId))).toEqual([]);
    expect((await api.call('GET', 'agents/base')).status).toBe(404);
    expect(await api.texts(bossChatId, 'agent')).toHaveLength(1);
    await api.ask(bossChatId, 'Still there?');
  });
});

describeWith('Erasing an agent that has a project', GIT, () => {
  test('names each branch that is not merged, also one that was never recorded, and waits for consent', async () => {
    const { api, chat, core, dir } = await withProject();
    const { id } = core.agents.require('helper');
    const checkout = await chat(branch('fix', { 'a.txt': 'a' }));
    await api.post('agents/helper/remove');

    const { losses } = await api.get(`agents/${id}/erasure`);
    expect(losses).toEqual([expect.stringMatching(/^The branch fix of app .* is not merged\.$/)]);
    branch('late', { 'b.txt': 'b' })(checkout);
    expect(await api.call('POST', `agents/${id}/erase`, { losses })).toMatchObject(
      refusal('work_would_be_lost', 'The branch late of app'),
    );

    await api.post(`agents/${id}/erase`, { losses: (await api.get(`agents/${id}/erasure`)).losses });
    expect(readdirSync(join(dir, '.retinue/repositories'))).toEqual([]);
  });
});

test('the sign-in to an MCP server is erased with the last agent that names it', async () => {
  const uses = 'USE MCP https://mcp.example.com/mcp name=calendar\n';
  const { api, core } = await testServer({
    files: { 'agents/a.book': `A\n${uses}`, 'agents/b.book': `B\n${uses}` },
  });
  const { loginId } = requireRemote(core, directoryOf(core)[0]?.id ?? '');
  await core.db.write((tx) => saveLogin(tx, loginId, { signedInAt: 1 }));

  const isSignedInAfterErasing = async (slug: string) => {
    await api.post(`agents/${(await api.post(`agents/${slug}/remove`)).agent.id}/erase`);
    return !!(await findLogin(core.db, loginId));
  };
  expect([await isSignedInAfterErasing('a'), await isSignedInAfterErasing('b')]).toEqual([true, false]);
});
