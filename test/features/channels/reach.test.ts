import { expect, test } from 'vitest';
import { reach } from '../../../src/features/channels/reach.ts';

const failure = (code: string, syscall: string) => Object.assign(new Error(code), { code, syscall });
const atEachAddress = (...errors: { code: string }[]) =>
  Object.assign(new AggregateError(errors), { code: errors[0]?.code });

test.each([
  ['refused', atEachAddress(failure('ETIMEDOUT', 'connect'), failure('ENETUNREACH', 'connect'))],
  ['refused', failure('ETIMEDOUT', 'connect')],
  ['refused', failure('EAI_AGAIN', 'getaddrinfo')],
  ['unsure', failure('ETIMEDOUT', 'read')],
  ['unsure', undefined],
])('a send counts as %s after %s', async (kind, cause) => {
  const outbound = { fetch: () => Promise.reject(new TypeError('fetch failed', { cause })) };
  await expect(reach(outbound as never, 'Telegram', 'https://a.test', {})).rejects.toMatchObject({ kind });
});
