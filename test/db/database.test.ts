import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/base/clock.ts';
import type { Tx } from '../../src/db/database.ts';
import { openDatabase } from '../../src/db/open.ts';
import { hook, topic } from '../../src/db/signals.ts';
import { openSqliteFile } from '../../src/db/sqlite-file.ts';
import { describeOnBoth } from '../support/databases.ts';
import { silentLogger } from '../support/log.ts';
import { scratch } from '../support/scratch.ts';

const deps = { clock: systemClock, log: silentLogger };
const news = topic<string>('test');

describeOnBoth('The database', (newDatabase) => {
  async function open() {
    const location = await newDatabase({ isEmpty: true });
    const db = await openDatabase(location, deps);
    onTestFinished(() => db.close());

    const heard: unknown[] = [];
    db.subscribe(news, (payload) => heard.push(payload));
    const names = async () =>
      (await db.sql.selectFrom('settings').select('name').orderBy('name').execute()).map(({ name }) => name);
    return { db, location, heard, names };
  }

  test('once closed, it adds nothing to the promises of the process', async () => {
    // Before Node 24, each live AsyncLocalStorage leaves one of these on every promise.
    const stores = () =>
      Object.getOwnPropertySymbols(Promise.resolve()).filter(
        ({ description }) => description === 'kResourceStore',
      );
    const before = stores();

    const db = await openDatabase(await newDatabase(), deps);
    await db.close();
    expect(stores()).toEqual(before);
  });

  test('a write inside another is an error, and leaves nothing behind', async () => {
    const { db, names } = await open();
    const nesting = db.write(async (tx) => {
      await put(tx, 'outer');
      await db.write((inner) => put(inner, 'inner'));
    });
    const beside = db.write((tx) => put(tx, 'beside'));

    await expect(nesting).rejects.toThrow('inside another');
    await beside;
    expect(await names()).toEqual(['beside']);
  });

  test('a handler that throws is undone, and stops neither the others nor the write', async () => {
    const { db, names, heard } = await open();
    const happened = hook<null>('happened');
    db.on(happened, (tx) => put(tx, 'first'));
    db.on(happened, async (tx) => {
      await put(tx, 'second');
      await sql`select nonsense`.execute(tx.sql);
    });
    db.on(happened, (tx) => put(tx, 'third'));

    await db.write((tx) => tx.fire(happened, null));
    expect(await names()).toEqual(['first', 'third']);
    expect(heard).toEqual(['first', 'third']);
  });

  async function put(tx: Tx, name: string) {
    tx.publish(news, name);
    await tx.sql.insertInto('settings').values({ name, value: '' }).execute();
  }

  test('undoes a failed write and its news, and keeps the writes beside it', async () => {
    const { db, heard, names } = await open();
    const results = await Promise.allSettled([
      db.write((tx) => put(tx, 'a')),
      db.write((tx) => put(tx, 'b').then(() => put(tx, 'b'))),
      db.write((tx) => put(tx, 'c')),
    ]);

    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(await names()).toEqual(['a', 'c']);
    expect(heard.sort()).toEqual(['a', 'c']);
  });

  test('undoes a savepoint alone', async () => {
    const { db, heard, names } = await open();
    await db.write(async (tx) => {
      await put(tx, 'a');
      await expect(tx.savepoint(() => put(tx, 'b').then(() => put(tx, 'a')))).rejects.toThrow();
      await tx.savepoint(() => put(tx, 'c'));
    });

    expect([await names(), heard]).toEqual([
      ['a', 'c'],
      ['a', 'c'],
    ]);
  });

  test('runs a hook inside the transaction that fires it', async () => {
    const { db, names } = await open();
    const named = hook<string>('test');
    db.on(named, put);

    await db.write((tx) => tx.fire(named, 'kept'));
    await expect(
      db.write((tx) => tx.fire(named, 'undone').then(() => Promise.reject(new Error('No')))),
    ).rejects.toThrow('No');
    expect(await names()).toEqual(['kept']);
  });

  test('refuses a newer format', async () => {
    const { db, location } = await open();
    await db.write((tx) =>
      tx.sql.insertInto('retinueMigrations').values({ version: 999, appliedAt: 0 }).execute(),
    );

    await expect(openDatabase(location, deps)).rejects.toThrow(/newer Retinue \(format 999/);
  });

  test("refuses another program's tables", async () => {
    const { db, location } = await open();
    await db.write((tx) => sql`alter table "retinueMigrations" rename to theirs`.execute(tx.sql));

    await expect(openDatabase(location, deps)).rejects.toMatchObject({ code: 'foreign_database' });
  });
});

test("another program's SQLite file, and a file that is no database, are left byte for byte", async () => {
  const dir = scratch();
  const theirs = openSqliteFile(join(dir, 'theirs.sqlite'));
  theirs.exec('create table recipes (name text)');
  theirs.close();
  writeFileSync(
    join(dir, 'notes.txt'),
    'Not a database at all, though long enough to hold a header.'.repeat(5),
  );
  const snapshot = () => readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), 'hex')]);
  const before = snapshot();

  await expect(openDatabase(join(dir, 'theirs.sqlite'), deps)).rejects.toThrow(/another program.*recipes/);
  await expect(openDatabase(join(dir, 'notes.txt'), deps)).rejects.toThrow(/not a database.*--database/);
  expect(snapshot()).toEqual(before);
});

test('SQLite syncs its log at every commit', async () => {
  const db = await openDatabase(join(scratch(), 'test.sqlite'), deps);
  onTestFinished(() => db.close());

  const { rows } = await sql`select * from pragma_journal_mode, pragma_synchronous`.execute(db.sql);
  expect(rows).toEqual([{ journal_mode: 'wal', synchronous: 2 }]);
});
