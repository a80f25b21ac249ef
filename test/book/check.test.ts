import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { filler, pdfOf } from '../support/documents.ts';
import { scratch } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';

const check = (dir: string, ...args: string[]) => runCli(['check', ...args], { dir });

test('each finding has its file, line, text and remedy, and an error fails the command', async () => {
  const dir = scratch({
    'agents/a.book': 'A\r\n\r\nHARNESS cladue-code\r\n\r\nRUEL Be \x1b[31mkind.\r\n',
    'agents/b.book': 'B',
  });

  expect(await check(dir)).toEqual({
    code: 1,
    stderr: '',
    stdout: `agents/a.book:3: error: "cladue-code" is no harness. Did you mean "claude-code"?
    3 | HARNESS cladue-code

agents/a.book:5: warning: "RUEL" is no keyword, so it reaches the agent as written. Did you mean RULE?
    5 | RUEL Be kind.

Checked 2 books: 1 error, 1 warning.
`,
  });
  expect(await check(dir, 'agents/b.book')).toMatchObject({
    code: 0,
    stdout: 'Checked 1 book: 0 errors, 0 warnings.\n',
  });
});

test("--json lists a book's own commitments, errors or not", async () => {
  const dir = scratch({ 'agents/a.book': 'Ä b\nFROM {Gone}\nNONCE x \r\n y', 'agents/empty.book': '' });
  const { code, stdout } = await check(dir, '--json');

  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toEqual([
    {
      file: 'agents/a.book',
      name: 'Ä b',
      slug: 'a-b',
      commitments: [
        { keyword: 'FROM', line: 2, content: '{Gone}' },
        { keyword: 'NOTE', line: 3, content: 'x\n y' },
      ],
      diagnostics: [
        { severity: 'error', line: 2, message: expect.stringContaining('No agent is named "Gone"') },
      ],
    },
    expect.objectContaining({
      name: null,
      commitments: [],
      diagnostics: [expect.objectContaining({ severity: 'error' })],
    }),
  ]);
});

test('--prompt prints exactly what the server tells the model', async () => {
  const { dir, api, model } = await testServer({
    files: {
      'agents/helper.book': 'Helper\nKNOWLEDGE menu.pdf\ndocs/\nbig.md\nTEAM Ask {Adam}.',
      'agents/adam.book': 'Adam\nRULE Be kind.',
      'agents/menu.pdf': await pdfOf('Soup', 'Cake'),
      'agents/docs/a.md': 'Apples',
      'agents/big.md': filler(),
    },
  });
  await expect
    .poll(() => api.get('agents/helper/knowledge'))
    .toMatchObject({ items: Array(3).fill({ state: 'ready' }) });
  await api.ask(await api.newChat(), 'Hello');

  const { stdout } = await check(dir, '--prompt', 'agents/helper.book');

  expect(stdout).toMatch(/Be kind.*Soup\n\n\[Page 2\]\nCake.*Apples.*- big.md/s);
  expect(stdout).toBe(`${(await model.request(0)).system}\n`);
});

test('knowledge that cannot be read is reported on its line', async () => {
  const dir = scratch({
    'agents/a.book': 'A\nKNOWLEDGE\nbad.pdf\nold.txt',
    'agents/bad.pdf': '%PDF-1.7',
    'agents/old.txt': Buffer.from('café', 'latin1'),
  });
  const { code, stdout } = await check(dir);

  expect(code).toBe(0);
  expect(stdout).toMatch(/a.book:3: warning: .*bad.pdf.*no readable PDF.*a.book:4: warning: .*Windows-1252/s);
});

test("a book elsewhere may refer to its neighbours and the project's agents, and clashes with neither", async () => {
  const dir = scratch({ 'agents/a.book': 'A', 'agents/b.book': 'B' });
  const elsewhere = scratch({ 'a.book': 'A\nFROM {B}\nIMPORT {C}', 'copy.book': 'A', 'c.book': 'C' });
  const { code, stdout } = await check(dir, '--json', join(elsewhere, 'a.book'));

  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject([{ file: join(elsewhere, 'a.book'), diagnostics: [] }]);
});

test('nothing to check is a failure, not a success', async () => {
  const dir = scratch();

  expect(await check(dir)).toMatchObject({ code: 1, stderr: expect.stringContaining('retinue init') });
  expect(await check(dir, 'typo.book')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('does not exist'),
  });
});
