import { expect, test } from 'vitest';
import { runCli } from '../../support/cli.ts';
import { scratch } from '../../support/scratch.ts';
import { HELPER } from '../../support/server.ts';
import { planRig } from './rig.ts';

test('retinue plans adds, lists, runs, pauses, resumes, cancels and reviews', async () => {
  const { server, api, plans, recorded } = await planRig();
  const cli = (...args: string[]) => runCli(['plans', ...args], { dir: server.dir });

  const added = await cli(
    'add',
    'helper',
    'every 30 minutes',
    'Look \u001B[2Jaround.',
    '--time-zone',
    'Asia/Tokyo',
  );
  expect(added).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('outruns its default cap of 24 turns'),
  });
  const [{ id }] = await plans();
  expect((await cli()).stdout).toMatch(
    new RegExp(`${id} +helper .*17:30 \\(Asia/Tokyo\\) +Every 30 minutes .*Look around\\.`),
  );

  await cli('run', id);
  await recorded(id, 'answered');
  expect((await cli('slots', id)).stdout).toMatch(/fired by hand +answered/);

  expect((await cli('pause', id)).stdout).toContain('is paused');
  expect(JSON.parse((await cli('resume', id, '--json')).stdout)).toMatchObject({ state: 'active' });
  expect((await cli('cancel', id)).stdout).toContain('is cancelled');
  await api.until(JSON.parse((await cli('review', 'helper', '--json')).stdout).turnId, { state: 'answered' });
});

test('retinue plans works with no server running, from another folder, and says what is wrong', async () => {
  const project = scratch(HELPER);
  const cli = (...args: string[]) => runCli(['plans', ...args], { dir: scratch() });

  expect(await cli('add', 'helper', '@daily', 'Look.', '--dir', project)).toMatchObject({ code: 0 });
  expect(JSON.parse((await cli('--dir', project, '--json')).stdout)).toMatchObject([
    { cronExpression: '@daily' },
  ]);
  expect(await cli('--dir', project, 'add', 'helper', 'often', 'Look.')).toMatchObject({
    stderr: expect.stringContaining('"often" is not a schedule'),
  });
});
