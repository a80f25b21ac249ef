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
  ['USE PROJECT ../../app', '"../../app" does not exist'],
  ['HARNESS command ./nope.sh', '"./nope.sh" does not exist'],
  ['SCHEDULE every hour\nWHEN ./nope.sh\nLook.', '"./nope.sh" does not exist'],
  ['SCHEDULE 0 9 * * * Prague\nLook.', 'Write Europe/Prague'],
])('%j, right under another line, is pointed out', (lines, finding) => {
  expect(findingsOf(lines)).toContainEqual(expect.stringContaining(finding));
});

test('prose that only begins like a setting is left alone', () => {
  expect(findingsOf('Budget is tight.\nNEVER guess.\nPermissions are for admins.')).toEqual([]);
});
