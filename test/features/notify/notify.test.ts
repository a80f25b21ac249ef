import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { DAY_MS, isoTime, SECOND_MS } from '../../../src/base/clock.ts';
import { pruneDeliveries } from '../../../src/core/outbox/outbox.ts';
import type { Api } from '../../support/api.ts';
import { runCli, spawnServer } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { never, typed } from '../../support/cue.ts';
import { describeOnBoth, describeOnPostgres } from '../../support/databases.ts';
import { callTool, mockModel } from '../../support/model.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { type Setup, testServer } from '../../support/server.ts';
import { mockServices } from '../../support/services.ts';
import { nudge, OUTAGE, usageLimit } from '../../support/unattended.ts';

const SECRET = `whsec_${btoa('twenty-four bytes or so, at least')}`;

const failing = async (api: Api) => (await api.get('notifications/failing')).items;
const outboxOf = ({ core }: Awaited<ReturnType<typeof testServer>>) =>
  core.db.sql.selectFrom('deliveries').selectAll().execute();

async function notifying({ lines = '', ...setup }: Setup & { lines?: string } = {}) {
  const services = await mockServices();
  const files = {
    '.env': `TO=${services.urlOf('webhook')}\nRETINUE_NOTIFY_SECRET=${SECRET}\n`,
    'agents/helper.book': `Helper\n\nNOTIFY $TO\n${lines}`,
    ...setup.files,
  };
  const server = await testServer({ ...setup, files });
  return { server, services, api: server.api, model: server.model };
}

describeOnBoth('NOTIFY', (newDatabase) => {
  test("reports a wake-up as a signed Standard Webhook, and a person's chat not at all", async () => {
    const { server, services, api } = await notifying({
      database: await newDatabase(),
      script: () => 'All green.',
    });
    await api.ask(await api.newChat(), 'Hello');
    const plan = await api.post('agents/helper/plans', { message: 'Check.', intervalMs: DAY_MS });
    await api.post(`plans/${plan.id}/run`);

    await services.json(1);
    await expect.poll(() => outboxOf(server)).toEqual([]);
    const verified = services.tries.map(({ body, headers }) =>
      new Webhook(SECRET).verify(body, headers as Record<string, string>),
    );
    expect(verified).toMatchObject([
      {
        type: 'report',
        data: {
          agent: { slug: 'helper' },
          text: 'All green.',
          url: expect.stringContaining(`${api.url}/chats/`),
        },
      },
    ]);
  });

  test('tells each address once of a hold on 17 agents, and no address of an agent that is not held', async () => {
    const services = await mockServices();
    const slugs = Array.from({ length: 17 }, (_, at) => `agent-${at}`);
    const book = (slug: string, at: number) => [
      `agents/${slug}.book`,
      `${slug}\n\nNOTIFY ${at % 2 ? '$TO' : services.urlOf('webhook')}\n`,
    ];
    const free = `Free\n\nHARNESS command ${process.execPath}\nNOTIFY ${services.urlOf('slack')}\n`;
    const server = await testServer({
      database: await newDatabase(),
      files: { ...Object.fromEntries(slugs.map(book)), 'agents/free.book': free },
      env: { TO: services.urlOf('webhook') },
      script: () => usageLimit(3 * 86_400),
    });

    const turns = await Promise.all(slugs.map((slug) => nudge(server.api, slug)));
    for (const turn of turns) await server.api.until(turn, { waitingFor: { kind: 'hold' } });
    await expect.poll(() => outboxOf(server)).toEqual([]);
    expect(await services.json(1)).toMatchObject([
      { type: 'hold', data: { text: expect.stringMatching(/on hold until \w{3}, .*quota/) } },
    ]);
  });

  test('delivers after a stop what was on its way, with the same id and no second model call', async () => {
    const { server, services, api, model } = await notifying({ database: await newDatabase() });
    services.answer = never;
    await nudge(api);
    await expect.poll(() => services.tries).toHaveLength(1);

    services.answer = () => ({ status: 204 });
    await server.restart();
    await services.json(1);
    expect(new Set(services.tries.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
    expect(model.requests).toHaveLength(1);
  });
});

describeOnPostgres('Two servers', (postgres) => {
  test('send each notification once between them', async () => {
    const database = await postgres().createDatabase();
    const { server, services, api } = await notifying({ database });
    await testServer({ database, dir: server.dir });

    const turns = await Promise.all(Array.from({ length: 10 }, () => nudge(api)));
    await services.json(10);
    await expect.poll(() => outboxOf(server)).toEqual([]);
    expect(services.tries.map(({ body }) => JSON.parse(body).data.turnId).sort()).toEqual(turns.sort());
  });
});

test('a report that was on its way at a SIGKILL is delivered, with no second model call', async () => {
  const [services, model] = [await mockServices(), await mockModel()];
  const dir = scratch({ 'agents/helper.book': `Helper\n\nNOTIFY ${services.urlOf('slack')}\n` });
  const start = () => spawnServer({ dir, env: model.env }, ['--harness', 'api', '--model', 'mock']);
  services.answer = never;

  const first = await start();
  await nudge(first.api);
  await expect.poll(() => services.tries).toHaveLength(1);
  await first.kill('SIGKILL');

  services.answer = () => ({ status: 200 });
  await start();
  expect(await services.json(1)).toMatchObject([{ text: 'Helper reports\nOK' }]);
  expect(model.requests).toHaveLength(1);
});

test('a long reply reaches Slack, Discord and ntfy within their limits', async () => {
  const services = await mockServices();
  const lines = (['slack', 'discord', 'ntfy'] as const).map((service) => `NOTIFY ${services.urlOf(service)}`);
  const { api } = await testServer({
    files: { 'agents/helper.book': `Žofie\n\n${lines.join('\n')}` },
    script: () => '<!channel>🙂'.repeat(5000),
  });

  await nudge(api, 'zofie');
  await expect.poll(() => services.accepted).toHaveLength(3);
  expect(services.accepted.map(({ url }) => url.searchParams.get('title'))).toContain('Žofie reports');
});

test("a hold on a teammate's model alone is told to the agent whose work waits for it", async () => {
  const { services, api } = await notifying({
    lines: 'TEAM {Ann}',
    files: { 'agents/ann.book': 'Ann\n\nMODEL anthropic/other' },
    script: ({ toolResults }) =>
      toolResults[0] ? 'Handed over.' : callTool('team_delegate', { teammate: 'Ann', message: 'Work' }),
  });

  await api.ask(await api.newChat('helper'), 'Go');
  expect(await services.json(1)).toMatchObject([
    { type: 'hold', data: { text: expect.stringContaining('ANTHROPIC_API_KEY') } },
  ]);
});

test('a quiet turn is told only with "always", and a spent budget once', async () => {
  const clock = new ManualClock();
  const { server, services, api } = await notifying({
    clock,
    lines: 'BUDGET 2 turns per day',
    script: () => 'NOTHING_TO_REPORT',
  });
  await api.ended(await nudge(api));
  await server.write({ 'agents/helper.book': 'Helper\n\nNOTIFY $TO always\nBUDGET 2 turns per day' });
  await api.ended(await nudge(api));
  await services.json(1);
  for (const _ of [1, 2]) await api.until(await nudge(api), { waitingFor: { kind: 'budget' } });

  await expect.poll(() => outboxOf(server)).toEqual([]);
  // Each nudge is a webhook of its own.
  const waiting = { type: 'budget', data: { title: 'Helper has webhook deliveries waiting' } };
  expect(await services.json(4)).toMatchObject([
    { type: 'report', data: { text: 'Nothing to report.' } },
    { type: 'budget', data: { title: 'Helper has spent its budget' } },
    waiting,
    waiting,
  ]);
});

test('a failure and a request for approval are told', async () => {
  const { services, api } = await notifying({
    lines: 'PERMISSIONS ask',
    maxAttempts: 1,
    script: (request) =>
      typed(request) === 'Fail' ? OUTAGE : callTool('write_file', { path: 'a.txt', content: 'A' }),
  });
  await api.send(await api.newChat(), 'Fail');
  await services.json(1);
  await nudge(api);

  expect(await services.json(2)).toMatchObject([
    { type: 'failure', data: { text: expect.stringContaining('fell over') } },
    { type: 'approval', data: { text: expect.stringContaining('a.txt') } },
  ]);
});

test('a WHEN command that fails is told', async () => {
  const clock = new ManualClock();
  const { services } = await notifying({
    lines: 'SCHEDULE every day\nWHEN ./gate.sh\nLook.\n',
    files: { 'agents/gate.sh': '#!/bin/sh\necho No network >&2\nexit 3\n' },
    clock,
  });
  clock.advance(DAY_MS);

  expect(await services.json(1)).toMatchObject([
    { type: 'failure', data: { text: expect.stringContaining('No network') } },
  ]);
});

test('Retry-After holds back the whole address, whose notifications then come in order', async () => {
  const clock = new ManualClock();
  const { services, api } = await notifying({ clock });
  services.answer = () => ({ status: 429, headers: { 'retry-after': '120' } });

  const turns = [await nudge(api)];
  await expect.poll(() => failing(api)).toMatchObject([{ nextAt: isoTime(clock.now() + 120 * SECOND_MS) }]);
  clock.advance(119 * SECOND_MS);
  turns.push((await api.ended(await nudge(api))).id);

  services.answer = () => ({ status: 200 });
  expect(services.tries).toHaveLength(1);
  clock.advance(SECOND_MS);
  expect((await services.json(2)).map(({ data }) => data.turnId)).toEqual(turns);
});

test('a delivery that was given up is kept for 30 days', async () => {
  const clock = new ManualClock();
  const { server, services, api } = await notifying({ clock });
  services.answer = () => ({ status: 500 });
  await nudge(api);
  await expect.poll(() => failing(api)).toHaveLength(1);
  clock.advance(40 * DAY_MS);
  await expect.poll(() => failing(api)).toMatchObject([{ nextAt: null }]);

  clock.advance(29 * DAY_MS);
  await server.core.db.write(pruneDeliveries);
  expect(await failing(api)).toHaveLength(1);
  await expect
    .poll(() => {
      clock.advance(DAY_MS);
      return failing(api);
    })
    .toEqual([]);
});

test('a delivery that keeps failing backs off, is shown apart from its turn, is given up, and can be retried', async () => {
  const clock = new ManualClock();
  const { server, services, api } = await notifying({ clock });
  services.answer = ({ url }) => ({ status: 500, body: `Cannot POST ${url}` });
  const turn = await nudge(api);

  for (const [at, seconds] of [2, 4, 8].entries()) {
    const expected = { address: '$TO', attempts: at + 1, nextAt: isoTime(clock.now() + seconds * SECOND_MS) };
    await expect.poll(() => failing(api)).toMatchObject([expected]);
    clock.advance(at < 2 ? seconds * SECOND_MS : 3 * DAY_MS);
  }
  await expect
    .poll(() => failing(api))
    .toMatchObject([{ nextAt: null, error: expect.stringContaining('500') }]);
  expect(await api.turn(turn)).toMatchObject({ state: 'answered', error: null });
  expect(JSON.stringify([server.logs, await failing(api)])).not.toContain('SECRETPATH');

  services.answer = () => ({ status: 200 });
  await api.post(`notifications/${(await failing(api))[0].id}/retry`);
  await services.json(1);
  await expect.poll(() => failing(api)).toEqual([]);
});

test('what waits for an unset variable goes out once .env has it', async () => {
  const clock = new ManualClock();
  const { server, services, api } = await notifying({ clock, files: { '.env': '' } });
  await nudge(api);
  await expect.poll(() => failing(api)).toMatchObject([{ error: '$TO is not set. Put the URL in .env.' }]);

  writeFiles(server.dir, { '.env': `TO=${services.urlOf('discord')}\n` });
  await expect.poll(() => server.core.config.environment().TO).toBeDefined();
  clock.advance(2 * SECOND_MS);
  expect(await services.json(1)).toMatchObject([{ content: expect.stringContaining('OK') }]);
});

test('nothing more goes to an address that was taken out of the book', async () => {
  const clock = new ManualClock();
  const { server, services, api } = await notifying({ clock });
  services.answer = () => ({ status: 503 });
  await nudge(api);
  await expect.poll(() => failing(api)).toHaveLength(1);

  await server.write({ 'agents/helper.book': 'Helper\n' });
  clock.advance(2 * SECOND_MS);
  await expect
    .poll(() => failing(api))
    .toMatchObject([{ nextAt: null, error: expect.stringContaining('no longer') }]);
  expect(services.tries).toHaveLength(1);

  await api.ok('DELETE', `notifications/${(await failing(api))[0].id}`);
  expect(await failing(api)).toEqual([]);
});

test('a report reaches a workflow of Teams as a card, line by line, at its signed address', async () => {
  const services = await mockServices();
  services.answer = () => ({ status: 202 });
  const files = { 'agents/helper.book': `Helper\n\nNOTIFY ${services.urlOf('teams')}\n` };
  const { api } = await testServer({ files, script: () => 'Disk *full*\n[db-1](https://a.test)' });
  const { chatId } = await api.ended(await nudge(api));

  const [{ attachments }] = await services.json(1);
  const lineOf = (text: string) => ({ inlines: [{ text }] });
  expect(attachments[0].content).toMatchObject({
    body: [lineOf('Helper reports'), { items: [lineOf('Disk *full*'), lineOf('[db-1](https://a.test)')] }],
    actions: [{ url: `${api.url}/chats/${chatId}` }],
  });
  expect(services.accepted[0]?.url.search).toBe('?api-version=1&sig=a-b_c');
});

test('"doctor --notify" tries each address, follows no redirect and shows no secret', async () => {
  const services = await mockServices();
  services.answer = ({ url }) =>
    url.pathname.startsWith('/own')
      ? { status: 307, headers: { location: services.urlOf('discord') } }
      : { status: 200 };
  const book = `Helper\n\nNOTIFY ${services.urlOf('slack')}\nNOTIFY ${services.urlOf('webhook')}\nNOTIFY $UNSET\n`;
  const { dir } = await testServer({ files: { 'agents/helper.book': book } });

  const { code, stdout } = await runCli(['doctor', '--notify'], { dir });
  expect(stdout).toMatch(/a trial went to 127\.0\.0\.1.*307.*not followed.*\$UNSET is not set/s);
  expect(stdout).not.toContain('SECRETPATH');
  expect(code).toBe(1);
  expect(services.tries).toHaveLength(2);
});
