import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { HOUR_MS } from '../../../src/base/clock.ts';
import { linkedPaths } from '../../../src/features/files/links.ts';
import { describeOnBoth, describeOnPostgres } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { obeying, order } from '../../support/obey.ts';
import { addPerson } from '../../support/people.ts';
import { writeFiles } from '../../support/scratch.ts';
import { HELPER, testServer } from '../../support/server.ts';
import { planRig } from '../plans/rig.ts';
import { askWith, contentsOf, imagesIn, pngOf } from './support.ts';

test('links are found as models write them, and not in code', () => {
  const reply = [
    '![chart](./out/chart.png "Sales") [a](<my report.pdf>) [b](sum%20(1).csv) [c](sandbox:/w/c.txt)',
    '[d](/w/app.ts:12) [e](file:///w/e.md#top) [f](100%.txt) [g](main.go:7:2) [again](/w/app.ts)',
    '[web](https://example.com/x.csv) [mail](mailto:a@example.com) [top](#top) `[code](a.txt)`',
    '```md\n[example](b.txt)\n```',
  ].join('\n');
  expect(linkedPaths(reply)).toEqual([
    './out/chart.png',
    'my report.pdf',
    'sum (1).csv',
    '/w/c.txt',
    '/w/app.ts',
    '/w/e.md',
    '100%.txt',
    'main.go',
  ]);
});

test('a reply keeps each file as it was sent, through a failed attempt, and into its export', async () => {
  const { api, model, workspace } = await testServer();
  writeFiles(workspace(), { 'sum.csv': 'first', 'out/my chart.svg': '<svg/>' });
  const steps = [
    () => callTool('send_file', { path: 'sum.csv' }),
    () => {
      writeFiles(workspace(), { 'sum.csv': 'second' });
      return {
        status: 400,
        body: { error: { message: 'The prompt is too long.', code: 'context_length_exceeded' } },
      };
    },
    () => `See ![the chart](<${workspace()}/out/my chart.svg>), [this](sum.csv) and [nothing](none.txt).`,
  ];
  model.script = () => steps.shift()?.() ?? 'OK';

  const chat = await api.newChat();
  const reply = await askWith(api, chat, 'Sum it.', { 'sum.csv': 'given' });
  expect((await api.turn(reply.turnId)).attempt).toBe(2);
  expect(reply.files).toMatchObject([{ mediaType: 'text/csv', size: 5 }, { mediaType: 'image/svg+xml' }]);
  expect(await contentsOf(api, reply)).toEqual({ 'sum.csv': 'first', 'my chart.svg': '<svg/>' });

  const { headers } = await api.fetch(`/api/v1/files/${reply.files[1].id}`);
  expect(Object.fromEntries(headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-security-policy': "sandbox; default-src 'none'",
  });

  const archive = await (await api.fetch(`/api/v1/chats/${chat}/export?format=zip`)).arrayBuffer();
  const entries = unzipSync(new Uint8Array(archive));
  const read = (name = '') => strFromU8(entries[name] ?? new Uint8Array());
  const linked = [...read('chat.md').matchAll(/^File: \[.*\]\((.*)\)$/gm)].map(([, path]) => read(path));
  expect(linked).toEqual(['given', 'first', '<svg/>']);
  expect(JSON.parse(read('chat.json')).messages.at(-1).files).toEqual(reply.files);
});

test('nothing is sent from outside the workspace, through a link, with a secret in it, or past the limits', async () => {
  const key = 'cal-4f9a7c21e8b3';
  const { api, dir, model, workspace } = await testServer({
    script: obeying,
    files: { ...HELPER, '.env': `CAL_TOKEN=${key}` },
  });
  const many = Array.from({ length: 21 }, (_, at) => `${at}.txt`);
  writeFiles(workspace(), {
    'keys.txt': key,
    'big.bin': new Uint8Array(25 * 2 ** 20 + 1),
    ...Object.fromEntries(many.map((name) => [name, name])),
  });
  symlinkSync(join(dir, 'agents/helper.book'), join(workspace(), 'book.txt'));
  const chat = await api.newChat();

  for (const [path, refusal] of [
    [join(dir, '.env'), 'outside the workspace'],
    ['book.txt', 'symbolic link'],
    ['keys.txt', "one of the server's secrets"],
    ['big.bin', 'larger than the limit'],
    ['.', 'not a regular file'],
    ['none.txt', 'does not exist'],
  ] as const) {
    expect(await api.ask(chat, order('send_file', { path }))).toMatchObject({
      files: [],
      text: expect.stringContaining(refusal),
    });
  }

  model.script = () => ['../../../.env', 'book.txt', ...many].map((path) => `[it](${path})`).join(' ');
  expect(Object.keys(await contentsOf(api, await api.ask(chat, 'All of it.')))).toEqual(many.slice(0, 20));
  expect(await api.texts(chat, 'notice')).toEqual([
    expect.stringContaining('symbolic link'),
    expect.stringContaining('at most 20 files'),
  ]);
});

test.each([1, 6])(
  'a reply keeps its file if the database is away for %i queries just then',
  async (count) => {
    const server = await testServer();
    const { api, model } = server;
    writeFiles(server.workspace(), { 'sum.csv': 'figures' });

    let refusals = 0;
    const executor = server.core.db.sql.getExecutor();
    const execute = executor.executeQuery.bind(executor);
    executor.executeQuery = (query) =>
      /insert into "files"|from "retinueMigrations"/.test(query.sql) && refusals++ < count
        ? Promise.reject(new Error('Connection terminated unexpectedly'))
        : execute(query);
    model.script = () => 'See [the sums](sum.csv).';

    const chat = await api.newChat();
    expect(await contentsOf(api, await api.ask(chat, 'Sum it.'))).toEqual({ 'sum.csv': 'figures' });
    expect([refusals > count, await api.texts(chat, 'notice')]).toEqual([true, []]);
  },
);

describeOnBoth("A member's report", (newDatabase) => {
  test('brings its file to her chat, for her alone, and to a new one once she has deleted that', async () => {
    const { server, api, clock, model, recorded, goalChat } = await planRig({
      script: obeying,
      database: await newDatabase(),
    });
    const [dana, eli] = [await addPerson(api, 'dana'), await addPerson(api, 'eli')];
    const chat = await dana.newChat();
    await dana.ask(chat, order('write_file', { path: 'week.csv', content: 'a,b' }));
    await dana.ask(chat, order('plan_set', { message: 'Report.', intervalMs: HOUR_MS }));
    const [{ id }] = (await dana.get('plans')).items;

    model.script = () => 'Here is [the week](week.csv).';
    clock.advance(HOUR_MS);
    await recorded(id, 'answered');
    const [posted, onRecord] = [
      (await dana.messages(chat)).at(-1),
      (await api.messages(await goalChat())).at(-1),
    ];
    expect(await contentsOf(dana, posted)).toEqual({ 'week.csv': 'a,b' });
    for (const path of [`files/${posted.files[0].id}`, `files/${posted.files[0].id}/preview`]) {
      expect((await eli.call('GET', path)).status).toBe(404);
    }

    await dana.ok('DELETE', `chats/${chat}`);
    expect(readdirSync(join(server.dir, '.retinue/files'))).toEqual([await goalChat()]);
    expect(await contentsOf(api, onRecord)).toEqual({ 'week.csv': 'a,b' });

    clock.advance(HOUR_MS);
    await recorded(id, 'answered', 'answered');
    const { items } = await dana.get('agents/helper/chats');
    expect(items).toHaveLength(1);
    expect(await contentsOf(dana, (await dana.messages(items[0].id)).at(-1))).toEqual({ 'week.csv': 'a,b' });
  });
});

describeOnPostgres('Files on several nodes', (postgres) => {
  test('reach the worker that answers, and come back through the server', async () => {
    const database = await postgres().createDatabase();
    const { api, dir, workspace } = await testServer({
      database,
      env: { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' },
    });
    const { model } = await testServer({ database, dir, role: 'worker', script: () => '[Done](out.txt)' });
    writeFiles(workspace(), { 'out.txt': 'done' });

    const reply = await askWith(api, await api.newChat(), 'Look.', { 'a.png': pngOf(8, 8) });
    expect(imagesIn(model.requests[0]?.body)).toEqual(['8x8 top left']);
    expect(await contentsOf(api, reply)).toEqual({ 'out.txt': 'done' });
  });
});
