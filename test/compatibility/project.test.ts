import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HOUR_MS } from '../../src/base/clock.ts';
import { search } from '../../src/features/knowledge/search.ts';
import { idOf } from '../../src/features/knowledge/source.ts';
import { Api } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { ManualClock } from '../support/clock.ts';
import { describeOnBoth } from '../support/databases.ts';
import { scratch } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';
import { FIXTURES, obey, type Recording, readJson, releases } from './releases.ts';

describe.each(releases())('%s', (release) => {
  const recording = readJson<Recording>(release, 'recording.json');

  test('a project that it made opens whole, and its work goes on', async () => {
    const dir = scratch();
    cpSync(join(FIXTURES, release, 'project'), dir, { recursive: true });

    await expectWhole(recording, dir);
  });

  describeOnBoth('a backup that it made', (newDatabase) => {
    test('restores whole, and its work goes on', async () => {
      const [dir, database] = [scratch(), await newDatabase({ isEmpty: true })];
      const args = ['restore', join(FIXTURES, release, 'backup.tar.gz'), '--database', database];
      expect(await runCli(args, { dir })).toMatchObject({ code: 0, stderr: '' });

      await expectWhole(recording, dir, database);
    });
  });
});

async function expectWhole(
  { time, member, webhook, ids, answers }: Recording,
  dir: string,
  database?: string,
) {
  const clock = new ManualClock(time);
  const { api, core, model, workspace, logs } = await testServer({ dir, database, clock, script: obey });

  for (const [path, answer] of Object.entries(answers)) {
    expect(await api.get(path), path).toMatchObject(answer);
  }
  // Format 1 had one workspace for everyone, and no files in messages.
  const isFormat1 = !answers.questions;
  const [sent] = (await api.messages(ids.chat)).flatMap(({ files }: { files: { id: string }[] }) => files);
  const { id: memberId } = await new Api(api.url, member.key).get('me');
  const ownSpace = isFormat1 ? workspace() : `${workspace()}@${memberId}`;
  expect(readFileSync(join(ownSpace, 'notes.md'), 'utf8')).toBe('Kept.');
  if (!isFormat1) {
    expect(await (await api.fetch(`/api/v1/files/${sent.id}`)).text()).toBe('Kept.');
  }
  await expect.poll(() => api.get('search?q=žluťoučký').then(JSON.stringify)).toContain(ids.chat);
  await expect.poll(() => api.get('agents/helper/knowledge')).toMatchObject({ items: [{ state: 'ready' }] });
  const sourceIds = core.agents.require('helper').definition.knowledge.map(idOf);
  expect(await search(core.db, sourceIds, 'harbours', 5)).toHaveLength(1);

  const { name, password, key } = member;
  expect(await new Api(api.url, key).get('me')).toMatchObject({ name });
  expect(await new Api(api.url, '').post('session', { name, password })).toMatchObject({ name });

  await api.post(`approvals/${ids.approval}`, { decision: 'allow' });
  const delivery = await new Api(api.url, '').post(webhook, { ruling: 'Reversed' });
  await api.post('resume');
  for (const turn of [ids.queuedTurn, ids.askingTurn, delivery.turnId]) {
    expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  }
  expect(readFileSync(join(workspace('scribe'), 'minutes.md'), 'utf8')).toBe('Approved.');

  const told = JSON.stringify(model.requests.find(({ prompt }) => prompt.endsWith('Still there?'))?.body);
  for (const known of ['Likes tea', 'Be brief.', 'opens at dawn', '🐎']) expect(told).toContain(known);

  for (const { id } of (await api.get('questions')).items) {
    await api.post(`questions/${id}`, { answer: 'The north one' });
    await expect.poll(async () => (await api.texts(ids.chat, 'agent')).at(-1)).toContain('The north one');
  }

  clock.advance(HOUR_MS);
  await expect.poll(async () => (await api.get(`plans/${ids.plan}/slots`)).items).toHaveLength(2);
  expect(logs.filter(({ level }) => level === 'error')).toEqual([]);
}
