import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/base/package.ts';
import { runCli } from '../../support/cli.ts';
import { scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';

test.each(['starter', 'demo'])('the %s books pass the check without a remark', async (template) => {
  const { code, stdout } = await runCli(['check', '--json', packagePath('templates', template)], {
    dir: scratch(),
  });
  const books: { diagnostics: unknown[] }[] = JSON.parse(stdout);

  expect(code).toBe(0);
  expect(books.length).toBeGreaterThan(1);
  expect(books.flatMap(({ diagnostics }) => diagnostics)).toEqual([]);
});

test('the starter books are a team, which runs nothing by itself until one word is deleted', async () => {
  const { api, core, dir, write } = await testServer({ files: {} });
  const plans = async () => (await api.get('agents/assistant/plans')).items;

  const { team, instructions } = core.agents.require('assistant').definition;
  expect(team.map(({ slug }) => slug)).toEqual(['researcher', 'reviewer']);
  expect(instructions).not.toContain('due today');
  expect(await plans()).toEqual([]);
  expect((await api.get('turns')).items).toEqual([]);

  const book = readFileSync(join(dir, 'agents/assistant.book'), 'utf8');
  await write({ 'agents/assistant.book': book.replace('NOTE SCHEDULE', 'SCHEDULE') });
  expect(await plans()).toMatchObject([
    { cronExpression: '0 8 * * 1-5', message: expect.stringContaining('due today') },
  ]);
});
