import { expect, test } from 'vitest';
import { localTime } from '../../src/base/time-zone.ts';
import { wordedFor } from '../../web/src/ui/wording.ts';

const admin = { isAdmin: true, timeOf: (iso: string) => `<${iso}>` };
const member = { ...admin, isAdmin: false };

test.for([
  ['2027-09-05T22:30:00.000Z', 'Europe/Prague'],
  ['2027-03-14T07:00:00.000Z', 'America/New_York'],
  ['2027-01-01T00:00:00.000Z', 'Asia/Kathmandu'],
  ['2027-06-30T23:59:00.000Z', 'UTC'],
] as const)('%s is found again in the words of a server in %s', ([iso, zone]) => {
  expect(wordedFor(admin, `Until ${localTime(Date.parse(iso), zone)}, or ${iso}.`)).toBe(
    `Until <${iso}>, or <${iso}>.`,
  );
});

test('what only looks like a time stays as it is', () => {
  const text = '2027-13-45T99:00Z and Mon, 4 Jan 2027, 09:00 (Nowhere)';
  expect(wordedFor(admin, text)).toBe(text);
});

test('a member keeps the cause, and is given no advice that takes an admin', () => {
  const text =
    'The model API answered 401: Bad key. Check OPENAI_API_KEY in .env. Then run "retinue doctor".';
  expect(wordedFor(member, text)).toBe('The model API answered 401: Bad key. Ask an admin to look into it.');
  expect(wordedFor(admin, text)).toBe(text);
  expect(wordedFor(member, 'Waiting for a free slot.')).toBe('Waiting for a free slot.');
});
