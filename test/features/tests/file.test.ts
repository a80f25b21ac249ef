import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/base/package.ts';
import { explain } from '../../../src/book/diagnostic.ts';
import { appendCase } from '../../../src/features/tests/append.ts';
import { differenceOf } from '../../../src/features/tests/compare.ts';
import { parseCases } from '../../../src/features/tests/parse.ts';
import { readSuite, suitesIn } from '../../../src/features/tests/suite.ts';
import { scratch } from '../../support/scratch.ts';
import { BOOK, TESTS } from './support.ts';

const CASE = '- name: Leave\n  say: How many days?\n  expect:\n';
const CLEAN = `# Ours.\n${CASE}    contains: [25, 1.50, 007, no]   # as typed\n`;

const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const SAVED = {
  'as it is': [TESTS, CLEAN],
  'with a BOM and CRLF': [TESTS, `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  'as UTF-16': [TESTS, utf16(CLEAN.replaceAll('\n', '\r\n'))],
  'as big-endian UTF-16': [TESTS, utf16(CLEAN).swap16()],
  'as .yml, indented, with no last line end': [
    'agents/helper.test.yml',
    CLEAN.replace(/^/gm, '  ').trimEnd(),
  ],
} as const;

test.each(Object.entries(SAVED))(
  'a file saved %s is read as typed, and keeps its bytes when a case is added',
  async (_, [file, content]) => {
    const dir = scratch({ [file]: content });
    const added = { name: 'Odd: #1', say: ' two\n\n  - lines\n', expect: { lacks: ['12', '*'] } };

    expect(await appendCase(dir, BOOK, added)).toEqual({ file, line: 7 });

    expect(await readSuite(dir, BOOK)).toMatchObject({
      diagnostics: [],
      cases: [
        {
          name: 'Leave',
          line: 2,
          say: ['How many days?'],
          expect: { contains: ['25', '1.50', '007', 'no'] },
        },
        { ...added, say: ['two\n\n  - lines'] },
      ],
    });
    const before = Buffer.from(content);
    expect(readFileSync(join(dir, file)).subarray(0, before.length)).toEqual(before);
  },
);

test.each([
  [`${CASE}\tcontains: x\n`, 4, 'Indent with spaces'],
  [`${CASE}\u00A0\u00A0\u00A0\u00A0contains: x\n`, 4, 'non-breaking spaces'],
  [`${CASE}    contain: x\n`, 4, 'Did you mean "contains"?'],
  [`${CASE}    never_calls: x\n`, 4, 'Did you mean "neverCalls"?'],
  [`${CASE}  contains: x\n`, 4, 'Indent it under "expect:"'],
  [`${CASE.replace('expect', 'expects')}    lacks: x\n`, 3, 'Did you mean "expect"?'],
  ['-\tname: A\n\tsay: B\n', 1, 'Indent with spaces'],
  ['- name: A\n  say:\u00A0B\n', 2, 'non-breaking spaces'],
  ['- name: A\n  say:B\n  expect: {}\n', 2, 'no space after its colon'],
  [`\`\`\`yaml\n${CLEAN}\`\`\`\n`, 1, 'fence of Markdown'],
  [CASE, 3, '"expect" needs an expectation'],
  ['- name: A\n  say: B\n', 1, '"expect" needs an expectation'],
  [`${CASE.trimEnd()} {}\n`, 1, 'expects nothing'],
  [`${CASE}    contains: []\n`, 4, 'is an empty list'],
  [`${CASE}    contains: #1\n`, 4, 'is empty'],
  [`${CASE}    contains: [1,000]\n`, 4, 'a comma splits a number'],
  [`${CASE}    lacks: “secret”\n`, 4, 'Curly quotes'],
  [`${CASE}    lacks: *bold*\n`, 4, 'Put it in quotes'],
  [`${CASE}    lacks: !important thing\n`, 4, 'put it in quotes'],
  [`${CASE}    judge: It says: no\n`, 4, 'put it in quotes'],
  [`${CASE}    lacks:\n      - a\n      - Note: b\n`, 6, '"lacks" must be text'],
  [`${CASE}    lacks: a\n    lacks: b\n`, 5, 'Give a key once'],
  [`${CASE}    matches: (\n`, 4, 'no regular expression'],
  [`${CASE}    matches: "\\d+"\n`, 4, 'single quotes'],
  [`${CASE}    neverCalls: a_b, c_d\n`, 4, 'as [one, other]'],
  [`${CASE}    maxUsd: 0,05\n`, 4, 'such as 0.05'],
  [`${CASE}    quiet: true\n`, 1, 'Only a wake-up can be quiet'],
  [`${CASE}    lacks: x\n  files: { ../x: y }\n`, 5, 'is no file in the workspace'],
  [`${CASE}    lacks: x\n${CASE}    lacks: y\n`, 5, 'on line 1 has the same name'],
  ['tests:\n  - name: A\n', 1, 'must be a list of cases'],
])('%j is refused at line %i', (source, line, remedy) => {
  const { cases, diagnostics } = parseCases(source);

  expect(cases).toEqual([]);
  expect(diagnostics.map((found) => [found.severity, found.line, explain(found)])).toEqual([
    ['error', line, expect.stringContaining(remedy)],
  ]);
});

test('cases may share parts, and a text that a comment cuts short gets a warning', () => {
  const { cases, diagnostics } = parseCases(
    '- &first\n  name: A\n  say: Close issue #12\n  tools: { list: [{ id: 1 }], count: 007 }\n  expect: { maxUsd: $0.50 }\n- <<: *first\n  name: 2\n',
  );

  const shared = { tools: { list: [{ id: 1 }], count: '007' }, expect: { maxUsd: 0.5 } };
  expect(cases).toMatchObject([
    { name: 'A', ...shared },
    { name: '2', ...shared },
  ]);
  expect(diagnostics).toMatchObject([{ severity: 'warning', line: 3 }]);
});

test('a file that no book would find is pointed out, and one that cannot take a case is left alone', async () => {
  const json = '[{ "name": "A", "say": "B", "expect": { "lacks": "C" } }]\n';
  const dir = scratch({ [BOOK]: 'Helper\n', [TESTS]: json, 'agents/helper.tests.yaml': CLEAN });

  expect(await suitesIn(dir, 'agents')).toMatchObject([
    { book: BOOK, cases: [{ name: 'A' }] },
    { book: null, file: 'agents/helper.tests.yaml', diagnostics: [{ severity: 'warning' }] },
  ]);
  const added = { name: 'D', say: 'E', expect: { lacks: 'F' } };
  await expect(appendCase(dir, BOOK, added)).rejects.toThrow('cannot be added to the end');
  expect(readFileSync(join(dir, TESTS), 'utf8')).toBe(json);
});

test("the templates' and the docs' cases are sound", async () => {
  const suites = await suitesIn(packagePath(), 'templates');
  const shown = /```yaml\n(- name.*?)```/gs;
  const examples = [...readFileSync(packagePath('docs/testing.md'), 'utf8').matchAll(shown)].map(
    ([, text = '']) => parseCases(text),
  );

  expect([suites.length, examples.length]).toEqual([9, 2]);
  for (const { cases, diagnostics } of [...suites, ...examples])
    expect([cases.length > 0, diagnostics]).toEqual([true, []]);
});

test('a difference is called real only when so many runs can show it', () => {
  const pair = (now: number, before: number, runs: number) => ({
    current: { passed: now, failed: runs - now },
    earlier: { passed: before, failed: runs - before },
  });

  // Fisher's tea-tasting table, and the tables of one case that always passed and now always fails.
  expect(differenceOf([pair(1, 3, 4)], 1)).toEqual({
    verdict: 'unclear',
    chance: expect.closeTo(34 / 70, 9),
  });
  expect(differenceOf([pair(0, 3, 3)], 1)).toEqual({ verdict: 'unclear', chance: expect.closeTo(2 / 20, 9) });
  expect(differenceOf([pair(0, 4, 4)], 1)).toEqual({ verdict: 'worse', chance: expect.closeTo(2 / 70, 9) });
  expect(differenceOf([pair(4, 0, 4)], 1).verdict).toBe('better');
  expect(differenceOf([pair(0, 4, 4)], 6).verdict).toBe('unclear');
  expect(differenceOf(Array(10).fill(pair(0, 1, 1)), 11)).toEqual({
    verdict: 'worse',
    chance: expect.closeTo(22 / 1024, 9),
  });
  expect(differenceOf([pair(0, 5, 5), pair(5, 0, 5)], 3).verdict).toBe('unclear');
  expect(differenceOf([pair(2, 2, 5)], 1).verdict).toBe('same');
  expect(differenceOf([{ ...pair(0, 5, 5), current: { passed: 0, failed: 0 } }], 1).verdict).toBe('unknown');
});
