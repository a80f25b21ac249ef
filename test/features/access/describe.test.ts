import { expect, test } from 'vitest';
import { describeWith } from '../../support/needs.ts';
import { addPerson } from '../../support/people.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { type Setup, testServer } from '../../support/server.ts';

async function accessOf(lines: string, setup: Setup = {}) {
  const files = {
    'agents/helper.book': `Helper\n${lines}`,
    'agents/run.sh': '#!/bin/sh\n',
    'data/a': '',
    'out/a': '',
  };
  const server = await testServer({ files, ...setup });
  return { ...server, access: await server.api.get('agents/helper/access') };
}

test('an agent on api is described alike by its route and by doctor, to admins only', async () => {
  const { api, dir, access } = await accessOf(
    'USE FOLDER ../data\nUSE FOLDER ../out writable\nUSE FOLDER ..\nUSE BROWSER\nBUDGET $2 per turn',
  );

  expect(access).toEqual({
    reads: `Its workspace, ${dir}/data and ${dir}/out, and no other files.`,
    changes: `Its workspace and ${dir}/out. It runs no commands.`,
    reaches: 'Its model.',
    spends:
      'At most $2 per turn. Unattended, at most 24 turns per day. The server allows $5 per turn and $200 per month for all agents together.',
    warnings: [expect.stringContaining('"." is not lent')],
  });
  expect((await api.get('doctor')).items).toContainEqual({
    name: 'Helper',
    status: 'warning',
    message: expect.stringContaining(`Reads: ${access.reads}\nChanges: ${access.changes}\n`),
  });
  expect((await (await addPerson(api, 'dana')).call('GET', 'agents/helper/access')).status).toBe(403);
});

test('a program outside the sandbox is said to be held by nothing, whatever its book says', async () => {
  const { access } = await accessOf('HARNESS command ./run.sh\nNETWORK packages');
  expect(access).toMatchObject({
    reads: expect.stringContaining('including .env'),
    changes: expect.stringContaining('including the books'),
    reaches: expect.stringContaining('any host, this machine included'),
  });
});

test('approvals, ALLOW lines, lifted ceilings and a less confined fallback are told', async () => {
  const { api, access, write } = await accessOf('HARNESS claude-code\nPERMISSIONS ask\nALLOW npm test');
  expect(access.changes).toBe(
    'Its workspace, with approval each time. Commands need approval, except for "npm test". One that runs is in no sandbox.',
  );

  await api.call('PATCH', 'limits', { usdPerTurn: null, usdPerMonth: null });
  await write({ 'agents/helper.book': 'Helper\nHARNESS api\nHARNESS command ./run.sh\nBUDGET $9 per week' });
  expect(await api.get('agents/helper/access')).toMatchObject({
    spends: 'Unattended, at most $9 per week. The server sets no ceiling.',
    warnings: [expect.stringContaining('Its fallback command runs in no sandbox')],
  });
});

describeWith('In the sandbox', bubblewrap, () => {
  test('an agent is said to reach the hosts of its book', async () => {
    const { access } = await accessOf('HARNESS command ./run.sh\nNETWORK packages localhost:5432', {
      sandbox: 'auto',
    });
    expect(access).toMatchObject({
      changes: 'Its workspace. Commands run unasked, in the sandbox.',
      reaches:
        'Its model, the common package registries and localhost:5432. Another public host needs approval.',
    });
  });
});
