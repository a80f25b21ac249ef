import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { Outbound } from '../../src/base/outbound.ts';
import { scratch } from '../support/scratch.ts';
import { FAR_HOST, forwardProxy, listen, ownCertificate } from '../support/tunnel.ts';

const greet: RequestListener = (_, response) => response.end('Hello');

function getter(env: Record<string, string>, dir = scratch()) {
  const outbound = new Outbound(() => env, dir);
  onTestFinished(() => outbound.stop());
  return async (url: string) => (await outbound.fetch(url)).text();
}

test('the proxy of the moment is used, except for this machine and for NO_PROXY', async () => {
  const port = await listen(createServer(greet));
  const proxy = await forwardProxy();
  const env: Record<string, string> = {};
  const get = getter(env);

  await get(`http://${FAR_HOST}:${port}/before`);
  env.http_proxy = proxy.url.replace('http://', '');
  expect(await get(`http://${FAR_HOST}:${port}/far`)).toBe('Hello');
  await get(`http://127.0.0.1:${port}/near`);
  env.NO_PROXY = `.example.com, ${FAR_HOST}`;
  await get(`http://${FAR_HOST}:${port}/excepted`);

  expect(proxy.seen).toEqual([{ line: `GET http://${FAR_HOST}:${port}/far` }]);
});

test.each(['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'])(
  'an authority is trusted once %s names it, directly and through a tunnel',
  async (variable) => {
    const dir = scratch();
    const port = await listen(createSecureServer(ownCertificate(dir), greet));
    const url = `https://${FAR_HOST}:${port}`;
    const proxy = await forwardProxy();
    const env: Record<string, string> = {};
    const get = getter(env, dir);

    await expect(get(url)).rejects.toMatchObject({ cause: { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' } });
    env[variable] = 'ca.pem';
    expect(await get(url)).toBe('Hello');
    env.HTTPS_PROXY = proxy.url.replace('//', '//ann:p%40ss@');
    expect(await get(url)).toBe('Hello');

    expect(proxy.seen).toEqual([{ line: `CONNECT ${FAR_HOST}:${port}`, login: `Basic ${btoa('ann:p@ss')}` }]);
  },
);

test.each([
  [{ HTTPS_PROXY: 'ftp://127.0.0.1' }, /Write it like http:\/\/proxy:3128/],
  [{ NODE_EXTRA_CA_CERTS: 'lost.pem' }, /lost\.pem cannot be read \(ENOENT\)/],
])('%o is refused with its remedy', async (env, message) => {
  const port = await listen(createServer(greet));
  await expect(getter(env)(`https://${FAR_HOST}:${port}`)).rejects.toThrow(message);
});
