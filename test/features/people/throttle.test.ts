import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { Throttle } from '../../../src/features/people/throttle.ts';
import { Proxies } from '../../../src/http/proxies.ts';
import { ManualClock } from '../../support/clock.ts';

function rig(maxTallies?: number) {
  const clock = new ManualClock();
  const throttle = new Throttle(clock, maxTallies);
  const guess = (name: string, address: string, isRight = false) =>
    throttle.attempt({ name, address }, async () => isRight);
  return { clock, throttle, guess };
}

test('five wrong passwords shut one address out of one name for a quarter of an hour', async () => {
  const { clock, guess } = rig();
  for (let tries = 0; tries < 5; tries++) await guess('dana', 'a');

  await expect(guess('dana', 'a', true)).rejects.toThrow('Try again in 15 minutes');
  expect(await guess('dana', 'b', true)).toBe(true);
  expect(await guess('eli', 'a', true)).toBe(true);

  clock.advance(15 * MINUTE_MS);
  for (let tries = 0; tries < 5; tries++) await guess('dana', 'a');
  await expect(guess('dana', 'a')).rejects.toThrow('too many');
});

test('guesses spread over names or over addresses are limited too', async () => {
  const { guess } = rig();
  for (let n = 0; n < 30; n++) await guess(`user ${n}`, 'a');
  for (let n = 0; n < 100; n++) await guess('dana', `address ${n}`);

  await expect(guess('eli', 'a')).rejects.toThrow('too many');
  await expect(guess('dana', 'b')).rejects.toThrow('too many');
});

test('past its bound it forgets the oldest counts, and past its queue it refuses at once', async () => {
  const { throttle, guess } = rig(9);
  for (let tries = 0; tries < 5; tries++) await guess('dana', 'a');
  for (const other of ['b', 'c', 'd']) await guess(other, other);
  expect(await guess('dana', 'a', true)).toBe(true);

  for (let n = 0; n < 32; n++) {
    void throttle.attempt({ name: `${n}`, address: `${n}` }, () => new Promise(() => {})).catch(() => {});
  }
  await expect(guess('eli', 'e')).rejects.toThrow('under way');
});

test.each([
  [[], '10.0.0.1', '198.51.100.7', '10.0.0.1'],
  [['10.0.0.0/8'], '::ffff:10.0.0.1', '203.0.113.9, 198.51.100.7', '198.51.100.7'],
  [['10.0.0.0/8', '::1'], '::1', '198.51.100.7:5000, 10.2.3.4', '198.51.100.7'],
  [['10.0.0.1'], '10.0.0.1', 'unknown', '10.0.0.1'],
  [['10.0.0.1'], '10.0.0.1', '[2001:db8:1:2:3::4]:443', '2001:db8:1:2::/64'],
])('trusting %j, a request from %s for "%s" is from %s', (trusted, remoteAddress, forwarded, client) => {
  const request = { socket: { remoteAddress }, headers: { 'x-forwarded-for': forwarded } };
  expect(new Proxies(trusted).clientOf(request)).toBe(client);
});

test.each(['1', 'nginx', '10.0.0.0/33', '10.0.0.0/', '::1/129'])('--trust-proxy %s is refused', (text) => {
  expect(() => new Proxies([text])).toThrow('--trust-proxy takes addresses');
});
