import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOUR_MS } from '../../../src/base/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { helperWith, planRig } from './rig.ts';

const HOURLY = helperWith('SCHEDULE every hour\nLook.');
const NONE = helperWith('GOAL Rest.');

describeOnBoth('a SCHEDULE that leaves the book and comes back', (newDatabase) => {
  test('is still paused, and has its record', async () => {
    const { server, api, clock, plans, recorded } = await planRig({
      files: HOURLY,
      database: await newDatabase(),
    });
    const [{ id }] = await plans();
    clock.advance(HOUR_MS);
    await recorded(id, 'answered');
    await api.post(`plans/${id}/pause`);

    await server.write(NONE);
    expect(await plans()).toEqual([]);
    await server.write(helperWith('SCHEDULE @daily\nSomething else.'));
    await server.restart();
    await server.write(HOURLY);
    expect(await plans()).toMatchObject([{ id, state: 'paused', runCount: 1 }]);

    rmSync(join(server.dir, 'agents/helper.book'));
    await server.core.bookshelf.refresh();
    await server.write(HOURLY);
    expect(await plans()).toMatchObject([{ id, state: 'paused' }]);
    await recorded(id, 'answered');
  });
});

test('an active plan that comes back keeps its rhythm, and records the slots that it was away for', async () => {
  const { server, clock, plans, recorded } = await planRig({ files: HOURLY });
  const [{ id }] = await plans();

  await server.write(NONE);
  clock.advance(2.5 * HOUR_MS);
  await server.write(HOURLY);
  expect(await plans()).toMatchObject([{ id, state: 'active', dueAt: '2027-01-04T11:00:00.000Z' }]);
  expect(await recorded(id, 'skipped')).toMatchObject([
    { count: 2, reason: 'The SCHEDULE was not in the book.' },
  ]);
});

test('a finished plan that comes back is still finished', async () => {
  const files = helperWith('SCHEDULE 2027-01-04 09:00\nOnce.');
  const { server, clock, plans, recorded } = await planRig({ files });
  const [{ id }] = await plans();
  clock.advance(HOUR_MS);
  await recorded(id, 'answered');

  await server.write(NONE);
  await server.write(files);
  expect(await plans('?all=true')).toMatchObject([{ id, state: 'ended' }]);
  await recorded(id, 'answered');
});

test('another task at the same time does not take up a paused plan that has left', async () => {
  const { server, api, plans } = await planRig({ files: HOURLY });
  await api.post(`plans/${(await plans())[0].id}/pause`);

  await server.write(NONE);
  await server.write(helperWith('SCHEDULE every hour\nSomething else.'));
  expect(await plans()).toMatchObject([{ state: 'active' }]);
});

test('a paused plan is still paused after its line was, for a while, one whose time has passed', async () => {
  const { server, api, plans } = await planRig({ files: HOURLY });
  const [{ id }] = await plans();
  await api.post(`plans/${id}/pause`);

  await server.write(helperWith('SCHEDULE 2020-01-01 09:00\nLook.'));
  await server.write(HOURLY);
  expect(await plans()).toMatchObject([{ id, state: 'paused' }]);
});
