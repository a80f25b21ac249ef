import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../../src/base/clock.ts';
import { packagePath } from '../../../src/base/package.ts';
import type { Tx } from '../../../src/db/database.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { bareEnvironment, scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { helperWith, planRig } from '../plans/rig.ts';

/** A harness that appends the commands it is sent, or follows an order. It replies with what it was given. */
const PLANNER = {
  ...helperWith('HARNESS command ./planner.cjs'),
  'agents/planner.cjs': `#!/usr/bin/env node
const fs = require('node:fs');
const { instructions, messages } = JSON.parse(fs.readFileSync(0, 'utf8'));
const { text } = messages.at(-1);
const path = process.env.RETINUE_PLANS_FILE;
const { commands = [], raw, encoding, link, exit = 0 } = text.startsWith('{') ? JSON.parse(text) : {};

const sidecar = path && JSON.parse(fs.readFileSync(path, 'utf8'));
if (path) fs.writeFileSync(path, raw ?? JSON.stringify({ ...sidecar, agentPermanentId: 'other', commands }), encoding);
if (link) fs.rmSync(path), fs.symlinkSync(link, path);
console.log(JSON.stringify({ instructions, sidecar, path }));
process.exitCode = exit;
`,
};

const SET = { action: 'set', message: 'Wake.', milliseconds: `${HOUR_MS}` };
const sidecarsOf = (workspace: string) => readdirSync(join(workspace, 'messages/planned'));

describeOnBoth('A command harness', (newDatabase) => {
  test('sets, updates and cancels through the sidecar, in order, and its wake-up is answered', async () => {
    const rig = await planRig({ files: PLANNER, database: await newDatabase() });
    const { server, api, clock, plans, recorded } = rig;
    const chat = await api.newChat();
    const ask = (...commands: unknown[]) => api.ask(chat, JSON.stringify({ commands }));

    const first = await ask({ ...SET, milliseconds: 5 }, SET, 'nonsense', { ...SET, colour: 'red' });
    const [{ id }] = await plans();
    expect(first.toolCalls).toMatchObject([
      { name: 'plan_set', state: 'failed', result: expect.stringContaining('60 seconds') },
      { name: 'plan_set', state: 'done', arguments: SET, result: { plan: { id, intervalMs: HOUR_MS } } },
      {
        name: 'plan_set',
        state: 'done',
        result: { plan: { id }, warning: expect.stringContaining('colour') },
      },
    ]);
    expect(await api.texts(chat, 'notice')).toEqual([expect.stringContaining('not valid')]);

    clock.advance(HOUR_MS);
    await recorded(id, 'answered');
    expect(await api.texts(await rig.goalChat(), 'user')).toEqual(['Wake.']);

    const second = await ask(
      { action: 'update', timeoutId: id, milliseconds: '', cronExpression: '0 9 * * *' },
      { action: 'update', timeoutId: id, maxRunCount: 1 },
      { action: 'cancel', timeoutId: id },
    );
    expect(second.toolCalls).toMatchObject([
      { name: 'plan_update', result: { plan: { intervalMs: null, dueAt: '2027-01-05T09:00:00.000Z' } } },
      { state: 'failed', result: expect.stringContaining('already run 1 time') },
      { name: 'plan_cancel', result: { plan: { state: 'cancelled' } } },
    ]);

    const { instructions, sidecar, path } = JSON.parse(second.text);
    expect(instructions).toContain(path);
    expect(instructions).toContain(`Plan ${id}: "Wake.". Every hour`);
    expect(sidecar).toMatchObject({
      version: 1,
      agentPermanentId: server.core.agents.require('helper').id,
      currentPlannedMessages: [
        { timeoutId: id, dueAt: '2027-01-04T10:00:00.000Z', intervalMs: HOUR_MS, runCount: 1 },
      ],
      commands: [],
    });
    await expect.poll(() => sidecarsOf(server.workspace())).toEqual([]);
  });
});

test("a failed attempt's sidecar is discarded, and an unreadable one never costs the reply", async () => {
  const { api, plans } = await planRig({ files: PLANNER, maxAttempts: 1 });
  const outside = join(scratch({ 'plans.json': JSON.stringify({ commands: [SET] }) }), 'plans.json');

  const failing = await api.send(await api.newChat(), JSON.stringify({ commands: [SET], exit: 1 }));
  await api.until(failing, { state: 'failed' });

  for (const [order, cause] of [
    [{ raw: '{"commands": [' }, 'JSON'],
    [{ raw: '{"commands": 3}' }, 'a list'],
    [{ commands: Array(101).fill(SET) }, 'limit of 100'],
    [{ link: outside }, 'symbolic link'],
  ] as const) {
    const chat = await api.newChat();
    await api.ask(chat, JSON.stringify(order));
    expect(await api.texts(chat, 'notice')).toEqual([expect.stringContaining(cause)]);
  }
  expect(await plans()).toEqual([]);
});

test.each(['utf8', 'utf16le'])('a sidecar saved as %s with a byte order mark is read', async (encoding) => {
  const { api, plans } = await planRig({ files: PLANNER });
  const raw = `\uFEFF${JSON.stringify({ commands: [{ ...SET, message: 'Příliš' }] })}\r\n`;

  await api.ask(await api.newChat(), JSON.stringify({ raw, encoding }));
  expect(await plans()).toMatchObject([{ message: 'Příliš' }]);
});

test('a link in place of the folder is not followed, and the turn goes on without a sidecar', async () => {
  const { server, api } = await planRig({ files: PLANNER });
  const outside = scratch();
  mkdirSync(server.workspace(), { recursive: true });
  symlinkSync(outside, join(server.workspace(), 'messages'));

  expect(JSON.parse((await api.ask(await api.newChat(), 'Hello.')).text).path).toBeUndefined();
  expect(readdirSync(outside)).toEqual([]);
});

test.each([
  ['before the first command', 2],
  ['between commands', 2],
  ['before the commit', 2],
  ['after the commit', 1],
])('SIGKILL %s neither loses nor doubles one', async (point, attempts) => {
  const server = await testServer({ files: PLANNER });
  const { api } = server;
  await server.core.settings.change({ isPaused: true });
  const old = await api.post('agents/helper/plans', { message: 'Old.', intervalMs: DAY_MS });
  const commands = [SET, { action: 'cancel', timeoutId: old.id }, { ...SET, message: 'Also.' }];
  const chat = await api.newChat();
  const turn = await api.send(chat, JSON.stringify({ commands }));
  await server.stop();

  const args = ['--import', 'tsx', 'test/fixtures/dying-server.ts', server.dir, point];
  const dying = spawn(process.execPath, args, {
    cwd: packagePath(),
    env: bareEnvironment(),
    stdio: 'inherit',
  });
  onTestFinished(() => void dying.kill('SIGKILL'));
  expect(await once(dying, 'exit')).toEqual([null, 'SIGKILL']);
  expect(sidecarsOf(server.workspace())).toHaveLength(1);

  await server.start();
  await api.until(turn, { state: 'answered', attempts });
  const { items } = await api.get('agents/helper/plans?all=true');
  expect(items.map(({ message, state }: Record<string, string>) => `${message} ${state}`).sort()).toEqual([
    'Also. active',
    'Old. cancelled',
    'Wake. active',
  ]);
  expect(await api.messages(chat)).toMatchObject([{}, { toolCalls: Array(3).fill({ state: 'done' }) }]);

  await api.ask(chat, 'Hello.');
  await expect.poll(() => sidecarsOf(server.workspace())).toEqual([]);
});

describeOnBoth("A sidecar's command whose write fails", (newDatabase) => {
  /** Sends a command, the first tries of which meet the fault. */
  async function sendDespite(tries: number, fault: (tx: Tx) => Promise<unknown>) {
    const { api, core } = await testServer({ files: PLANNER, database: await newDatabase() });
    const write = core.db.write.bind(core.db);
    core.db.write = (work) =>
      write((tx) =>
        work({
          ...tx,
          savepoint: (part) => tx.savepoint(() => (tries-- > 0 ? fault(tx).then(part) : part())),
        }),
      );

    const chat = await api.newChat();
    await api.ask(chat, JSON.stringify({ commands: [SET] }));
    return { plans: (await api.get('agents/helper/plans')).items, notices: await api.texts(chat, 'notice') };
  }

  test('outlasts a full disk, even one that has room again for the rest of the reply', async () => {
    async function fillDisk(tx: Tx) {
      if (tx.dialect === 'postgres') return sql`do $$ begin raise disk_full; end $$`.execute(tx.sql);
      await sql`pragma max_page_count = 1`.execute(tx.sql);
      await sql`insert into settings values ('big', hex(zeroblob(9999999)))`
        .execute(tx.sql)
        .finally(() => sql`pragma max_page_count = 99999`.execute(tx.sql));
    }

    expect(await sendDespite(4, fillDisk)).toMatchObject({ plans: [{ message: 'Wake.' }], notices: [] });
  });

  test('is dropped with a notice if it can never be written, and does not cost the reply', async () => {
    expect(await sendDespite(Infinity, (tx) => sql`select nonsense`.execute(tx.sql))).toEqual({
      plans: [],
      notices: [expect.stringContaining('nonsense')],
    });
  });
});
