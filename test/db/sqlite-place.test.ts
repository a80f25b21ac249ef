import { copyFileSync, cpSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openSqliteFile } from '../../src/db/sqlite-file.ts';
import { scratch } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';

async function serverWithChat(options: Parameters<typeof testServer>[0] = {}) {
  const server = await testServer({ isFirstStart: true, ...options });
  const chatId = await server.api.newChat();
  await server.api.ask(chatId, 'Before');

  const { dataDir, database } = server.core.config;
  const send = () => server.api.call('POST', `chats/${chatId}/messages`, { text: 'After' });
  return { server, chatId, dataDir, database, send };
}

type Paths = { dataDir: string; database: string };

const LOSSES: [string, (paths: Paths) => void, RegExp][] = [
  ['the data folder is removed', ({ dataDir }) => rmSync(dataDir, { recursive: true }), /file was removed/],
  ['the file is removed', ({ database }) => rmSync(database), /file was removed.*retinue restore/],
  ['the log is removed', ({ database }) => rmSync(`${database}-wal`), /log .* was removed.*Restart/],
  [
    'the file is replaced',
    ({ database }) => {
      copyFileSync(database, `${database}.copy`);
      renameSync(`${database}.copy`, database);
    },
    /file was replaced/,
  ],
  [
    'the data folder is replaced',
    ({ dataDir }) => {
      renameSync(dataDir, `${dataDir}.old`);
      cpSync(`${dataDir}.old`, dataDir, { recursive: true });
    },
    /file was replaced/,
  ],
  ['the file is emptied', ({ database }) => writeFileSync(database, ''), /file was overwritten/],
];

test.for(LOSSES)('when %s, health, writes and the doctor say so', async ([, lose, cause]) => {
  const { server, send, ...paths } = await serverWithChat();
  lose(paths);

  const message = expect.stringMatching(cause);
  const refusal = { status: 503, body: { error: { code: 'database_unusable', message } } };
  const health = await server.api.call('GET', '/api/health');
  expect(health).toMatchObject(refusal);
  expect(health.body.error.message).not.toContain(server.dir);
  expect(await send()).toMatchObject(refusal);
  expect((await server.api.get('doctor')).items).toContainEqual({
    name: 'Database',
    status: 'failed',
    message,
  });
});

test('the data folder is missed even when the database is elsewhere', async () => {
  const { dataDir, send } = await serverWithChat({ database: join(scratch(), 'db.sqlite') });
  rmSync(dataDir, { recursive: true });
  expect((await send()).body.error.message).toContain('data folder .retinue was removed');
});

test('what was acknowledged before the log went is in the file at once', async () => {
  const { server, chatId, database, send } = await serverWithChat();
  rmSync(`${database}-wal`);
  expect((await send()).status).toBe(503);

  // The file alone is what a kill would leave.
  const copy = join(scratch(), 'copy.sqlite');
  copyFileSync(database, copy);
  const file = openSqliteFile(copy);
  expect(file.prepare('select text from messages').all()).toContainEqual({ text: 'Before' });
  file.close();

  await server.restart();
  expect(await server.api.texts(chatId, 'user')).toEqual(['Before']);
});

test('a folder that is moved back works again, without the refused message', async () => {
  const { server, chatId, dataDir, send } = await serverWithChat();
  renameSync(dataDir, `${dataDir}.away`);
  expect((await send()).status).toBe(503);

  rmSync(dataDir, { recursive: true, force: true });
  renameSync(`${dataDir}.away`, dataDir);
  await server.api.ask(chatId, 'Again');
  expect(await server.api.texts(chatId, 'user')).toEqual(['Before', 'Again']);
});

test('a linked file, and another program’s checkpoint and vacuum, are no loss', async () => {
  const dir = scratch({ 'real.sqlite': '' });
  symlinkSync(join(dir, 'real.sqlite'), join(dir, 'link.sqlite'));
  const { server, chatId, database } = await serverWithChat({ database: join(dir, 'link.sqlite') });

  const other = openSqliteFile(database);
  for (const work of ['pragma wal_checkpoint(passive)', 'vacuum; pragma wal_checkpoint(truncate)']) {
    other.exec(work);
    await server.api.ask(chatId, work);
  }
  other.close();
  expect((await server.api.call('GET', '/api/health')).status).toBe(200);
});
