import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOUR_MS, systemClock } from '../../src/base/clock.ts';
import { openDatabase } from '../../src/db/open.ts';
import { openSqliteFile } from '../../src/db/sqlite-file.ts';
import { FEATURES } from '../../src/server/features.ts';
import { FIXTURES, type Recording, readJson } from '../compatibility/releases.ts';
import { Api } from '../support/api.ts';
import { ManualClock } from '../support/clock.ts';
import { silentLogger } from '../support/log.ts';
import { obeying, order } from '../support/obey.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';

const { time, member, ids } = readJson<Recording>('release-0.1', 'recording.json');

/** A project of format 1 in which the recorded chat is the member's, and she set the recorded plan there. */
function formatOne() {
  const dir = scratch();
  cpSync(join(FIXTURES, 'release-0.1/project'), dir, { recursive: true });
  const database = join(dir, '.retinue/retinue.sqlite');

  const file = openSqliteFile(database);
  const her = `(select id from users where name = '${member.name}')`;
  file.exec(`update chats set "ownerId" = ${her} where id = '${ids.chat}';
    update turns set "userId" = ${her} where "chatId" = '${ids.chat}';
    update plans set "originTurnId" = (select min(id) from turns where "chatId" = '${ids.chat}') where id = '${ids.plan}'`);
  const [{ tokens } = {}] = file
    .prepare('select sum("inputTokens") as tokens from turns where "rootId" is null')
    .all();
  file.close();
  return { dir, database, tokens };
}

test("format 1 keeps its spending, and a member's attachments, messages and reminder become her own", async () => {
  const { dir, tokens } = formatOne();
  const path = `attachments/${ids.chat}/payslip.txt`;
  writeFiles(join(dir, '.retinue/agents/helper-140b03bf'), { [path]: 'Earns 5,000' });

  const clock = new ManualClock(time);
  const { api, workspace, logs } = await testServer({ dir, clock, script: obeying });
  const her = new Api(api.url, member.key);

  const copy = logs.map(({ text }) => /copy of it as it was is in (.*)/.exec(text)?.[1]).find(Boolean) ?? '';
  expect(readFileSync(copy).includes('featureMigrations')).toBe(false);
  const spent: { inputTokens: number }[] = (await api.get('spend')).items;
  expect(spent.reduce((sum, { inputTokens }) => sum + inputTokens, 0)).toBe(tokens);
  expect((await her.messages(ids.chat))[0].author.name).toBe(member.name);

  await api.post('resume');
  expect((await her.ask(ids.chat, order('read_file', { path }))).text).toBe('Earns 5,000');
  expect(existsSync(join(workspace(), path))).toBe(false);

  clock.advance(HOUR_MS);
  await expect
    .poll(() => her.get('inbox'))
    .toMatchObject({ items: [{ kind: 'report', chat: { id: ids.chat } }] });
});

test('an upgrade that is cut off at its last step leaves format 1, and can be run again', async () => {
  const { dir, database } = formatOne();
  const failing = {
    name: 'last',
    tables: { durable: [], migrations: [() => Promise.reject(new Error('Cut off'))] },
  };
  await expect(
    openDatabase(database, { clock: systemClock, log: silentLogger, owners: [...FEATURES, failing] }),
  ).rejects.toThrow('Cut off');

  const { api } = await testServer({ dir, clock: new ManualClock(time) });
  expect(await api.get(`plans/${ids.plan}`)).toMatchObject({ replyChatId: ids.chat });
  expect(readdirSync(join(dir, '.retinue')).filter((name) => name.includes('.format-5.'))).toHaveLength(2);
});

test('the notices of format 1 join their turns, and say which were setbacks', async () => {
  const { dir, database } = formatOne();
  const file = openSqliteFile(database);
  file.exec(`insert into messages ("chatId", seq, position, id, role, text, "turnId", "createdAt")
    select "chatId", column1, column1, 'n' || column1, 'notice', column2, id, 0
    from (select * from turns where "chatId" = '${ids.chat}' order by position limit 1),
      (values (901, 'This turn failed. No.'), (902, 'api is on hold. No.'), (903, 'A warning.'))`);
  file.close();

  const { api } = await testServer({ dir, clock: new ManualClock(time) });
  const { items } = await api.get(`chats/${ids.chat}/transcript?after=0&limit=1`);
  expect(items.map(({ role, setback }: Record<string, string>) => setback ?? role)).toEqual([
    ...['user', 'agent'],
    ...['failure', 'wait', 'notice'],
  ]);
});
