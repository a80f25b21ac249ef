import { expect, test } from 'vitest';
import { compileBook } from '../../src/book/index.ts';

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
  ['SCHEDULE 0 9 * * * Prague\nLook.', 'Write Europe/Prague'],
])('%j, right under another line, is pointed out', (lines, finding) => {
  expect(findingsOf(lines)).toContainEqual(expect.stringContaining(finding));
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
