import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { isPublicAddress } from '../../src/base/address.ts';
import { systemClock } from '../../src/base/clock.ts';
import { Outbound } from '../../src/base/outbound.ts';
import { download } from '../../src/documents/download.ts';
import { bookFetcher } from '../../src/features/knowledge/fetch-book.ts';
import { mockDns } from '../support/dns.ts';
import { site } from '../support/documents.ts';
import { forwardProxy } from '../support/tunnel.ts';

const outbound = new Outbound(() => ({}), '/');
const LIMITS = { outbound, maxBytes: 2 ** 20, timeoutMs: 60_000 };

/** Takes the first address that it is asked about for a public one, so that loopback can play both parts. */
function publicOnce() {
  let asked = 0;
  return () => asked++ === 0;
}

test('redirects are followed, up to a limit', async () => {
  const url = await site(({ url = '' }, response) => {
    const left = Number(url.slice(1));
    if (left > 0) response.writeHead(302, { location: `/${left - 1}` });
    response.end('arrived');
  });

  expect(String((await download(`${url}/5`, LIMITS)).bytes)).toBe('arrived');
  await expect(download(`${url}/6`, LIMITS)).rejects.toThrow('limit of 5 times');
});

test.each(['127.0.0.1', 'localhost'])('nothing public leads to the private host %s', async (host) => {
  let visits = 0;
  const inner = (await site((_, response) => response.end(String(++visits)))).replace('127.0.0.1', host);
  const outer = await site((_, response) => response.writeHead(302, { location: inner }).end());

  await expect(download(outer, { ...LIMITS, isPublic: publicOnce() })).rejects.toThrow('to a private one');
  await expect(download(inner, { ...LIMITS, namedBy: outer, isPublic: publicOnce() })).rejects.toThrow(
    'to a private one',
  );
  expect(visits).toBe(0);

  expect(String((await download(outer, LIMITS)).bytes)).toBe('1');
});

test("it goes through the user's proxy, with the login that its address gives", async () => {
  mockDns();
  const proxy = await forwardProxy();
  const url = (await site(({ headers }, response) => response.end(headers.authorization))).replace(
    '127.0.0.1',
    'far.example',
  );

  const through = { ...LIMITS, outbound: new Outbound(() => ({ HTTP_PROXY: proxy.url }), '/') };
  const { bytes } = await download(url.replace('//', '//ada:word@'), through);
  expect([String(bytes), proxy.seen]).toMatchObject([`Basic ${btoa('ada:word')}`, [{ line: `GET ${url}/` }]]);
});

test('only addresses of the open internet are public', () => {
  const closed = [
    '127.0.0.1',
    '10.1.2.3',
    '192.168.0.1',
    '169.254.1.1',
    '100.64.0.1',
    '0.0.0.0',
    '::1',
    'fd00::1',
    '::ffff:a00:1',
  ];

  expect(closed.filter(isPublicAddress)).toEqual([]);
  expect(['11.0.0.1', '2600::1'].every(isPublicAddress)).toBe(true);
});

test('a redirect leaves the web for no other scheme', async () => {
  const url = await site((_, response) => response.writeHead(302, { location: 'file:///nowhere' }).end());

  await expect(download(url, LIMITS)).rejects.toThrow('file: address');
});

test('the limit of size holds for a stream with no length, and for what a small one unpacks to', async () => {
  const big = Buffer.alloc(2 ** 21);
  const streamed = await site((_, response) => response.write(big));
  const packed = await site((_, response) =>
    response.setHeader('content-encoding', 'gzip').end(gzipSync(big)),
  );

  await expect(download(streamed, LIMITS)).rejects.toThrow('limit of 1 MiB');
  await expect(download(packed, LIMITS)).rejects.toThrow('limit of 1 MiB');
});

test('a body that never ends meets the limit of time', async () => {
  const url = await site((_, response) => response.write('slow'));

  await expect(download(url, { ...LIMITS, timeoutMs: 50 })).rejects.toThrow('longer than the limit');
});

test('a fetched book is kept for a while, and serves while its site is down', async () => {
  const answers = ['One', null, 'Two', '<!DOCTYPE html><p>Sign in'];
  const url = await site((_, response) => {
    const answer = answers.shift();
    response.writeHead(answer ? 200 : 503).end(answer ?? '');
  });
  let now = 0;
  const fetchBook = bookFetcher({ ...systemClock, now: () => now }, outbound);

  const texts = [];
  for (now of [0, 1, 1e6, 2e6]) texts.push(await fetchBook(url));

  expect(texts).toEqual(['One', 'One', 'One', 'Two']);
  await expect(fetchBook(`${url}/page`)).rejects.toThrow('a web page, not a book');
});
