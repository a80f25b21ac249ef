import { expect, test } from 'vitest';
import { compileBook } from '../../src/book/index.ts';
import { parse } from '../../src/book/parse.ts';
import { define, libraryOf } from './project.ts';

const findingsOf = (lines: string) =>
  compileBook(`Helper\nGOAL Help.\n${lines}`).diagnostics.map(
    ({ message, suggestion }) => `${message} ${suggestion}`,
  );

test.each([
  ['PERMISSION read-only', 'Did you mean PERMISSIONS?'],
  ['Permissions read-only', 'write PERMISSIONS'],
  ['BUGDET 5 turns per day', 'Did you mean BUDGET?'],
  ['SCHEDUEL every hour', 'Did you mean SCHEDULE?'],
  ['KNOWLAGE ./handbook/', 'part of the GOAL above. Did you mean KNOWLEDGE?'],
  ['ALOW npm test', 'Did you mean ALLOW?'],
  ['NOTE Mine.\nRULLE Never promise a date.', 'part of the NOTE above. Did you mean RULE?'],
  ['Schedule every day at 9', 'write SCHEDULE'],
  ['Budget 5 turns per day', 'write BUDGET'],
  ['Notify $SLACK_WEBHOOK_URL', 'write NOTIFY'],
  ['USE PROJECT ../../app', '"../../app" does not exist'],
  ['HARNESS command ./nope.sh', '"./nope.sh" does not exist'],
  ['SCHEDULE every hour\nWHEN ./nope.sh\nLook.', '"./nope.sh" does not exist'],
  ['SCHEDULE every hour\nWHEN there are new tickets\nSum them up.', 'looks like a sentence'],
  ['ALLOW\nnpm test\ngit status', 'Write ALLOW before it too'],
  ['ENV A_TOKEN,\n  B_TOKEN', 'Write ENV before it too'],
  ['SCHEDULE 0 9 * * * Prague\nLook.', 'Write Europe/Prague'],
])('%j, right under another line, is pointed out', (lines, finding) => {
  expect(findingsOf(lines)).toContainEqual(expect.stringContaining(finding));
});

test.each([
  ['DENY TOOL\nmail_delete\nmail_send', 'Write DENY TOOL before it too'],
  ['DENY TOOL mail_delete,\n  mail_send mail_move', 'Write DENY TOOL before it too'],
  ['DENY TOOL mail_delete\n- mail_send', 'Write DENY TOOL before it too'],
  ['BUDGET\n20 turns per day\n$5 per month', 'Write BUDGET before it too'],
  ['BUDGET 500.000 tokens per day', 'Write 500000'],
  ['BUDGET $1.000 per month', 'Write 1000'],
])('%j would restrain less or more than was meant, and is an error', (lines, finding) => {
  expect(compileBook(`Helper\n${lines}`).definition).toBeNull();
  expect(findingsOf(lines)).toContainEqual(expect.stringContaining(finding));
});

test('prose under a one-line keyword, and small or multiplied amounts, are left alone', () => {
  const lines =
    'ALLOW npm test\nRun it first.\nBUDGET $0.125 per turn\n3 reports per week\nBUDGET 1.250m tokens per day';
  expect(findingsOf(lines)).toEqual([]);
});

test('a wrapped sentence goes on, even with a word that is a keyword in lower case', () => {
  const prose =
    'Read each request, and leave a\ncomment on every wrong line. And know that\nclosed tickets need none.';
  const { blocks, diagnostics } = parse(
    `Reviewer\n\n${prose}\n\nA kind reviewer\nmodel gpt-5.1\nknowledge ./docs`,
  );

  expect(blocks.map(({ keyword }) => keyword)).toEqual([null, 'MODEL', 'KNOWLEDGE']);
  expect(blocks[0]?.content).toContain(prose);
  expect(diagnostics.map(({ line }) => line)).toEqual([4, 5]);
});

test.each([
  ['## What only the owners of the shop know\nnote the door code is 4711.', 'NOTE'],
  ['A helper\nnote the door code is 4711.', 'NOTE'],
  ['A helper for all who work at the shop\nfrom Base Agent', 'FROM'],
  ['A helper for all who work at the shop\nteam Ask {Lawyer} about contracts', 'TEAM'],
])('%j holds a commitment, since no sentence goes on into it', (lines, keyword) => {
  expect(parse(`Helper\n\n${lines}`).blocks.at(-1)?.keyword).toBe(keyword);
});

test("NOTE switches off a plan's WHEN, its USING or the whole plan", () => {
  const schedulesOf = (lines: string) => define(`Helper\n${lines}\nLook.`).schedules;

  expect(schedulesOf('SCHEDULE every hour\nNOTE WHEN ./x.sh')).toMatchObject([
    { message: 'Look.', gate: null },
  ]);
  expect(schedulesOf('SCHEDULE every hour\nNOTE USING model=a\nWHEN ls\nUSING model=b')).toMatchObject([
    { message: 'Look.', model: 'b', gate: { command: ['ls'] } },
  ]);
  const off = define('Helper\nNOTE SCHEDULE every hour\nWHEN ./x.sh\nLook.');
  expect(JSON.stringify(off)).not.toMatch(/Look|x\.sh/);
  const later = define('Helper\nNOTE SCHEDULE every hour\nLook.\n\nWHEN in doubt, ask.');
  expect(JSON.stringify(later)).toContain('WHEN in doubt, ask.');
});

test("a bare name of a file beside the book is pointed out, and another book's USING stays with its own plan", async () => {
  const { findings, definition } = await libraryOf({
    'check.sh': '',
    'a.book': 'A\nSCHEDULE every hour\nWHEN check.sh\nLook.\nIMPORT {B}',
    'b.book': 'B\nSCHEDULE every day at 9\nUSING model=small\nLook.',
  });

  expect(findings('a.book')).toContainEqual(expect.stringContaining('write ./check.sh'));
  expect(definition('a.book').schedules).toMatchObject([{ model: null }]);
});

test('prose that only begins like a setting is left alone', () => {
  const prose = [
    'Budget is tight.',
    'NEVER guess.',
    'Permissions are for admins.',
    'IMPORTANT: be brief.',
    'THEN stop.',
    'Schedule every meeting for the morning.',
    'Notify the team.',
  ];
  expect(findingsOf(prose.join('\n'))).toEqual([]);
});

test.each(['"small"', '“small”', '„small“', '‘small’'])('MODEL %s names the model small', (name) => {
  expect(compileBook(`Helper\nMODEL ${name}`).definition?.model.name).toBe('small');
});
