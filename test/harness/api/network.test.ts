import { createServer } from 'node:https';
import { expect, test } from 'vitest';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { HELPER, testServer } from '../../support/server.ts';
import { FAR_HOST, forwardProxy, listen, ownCertificate } from '../../support/tunnel.ts';
import { apiAgent } from './agent.ts';
import { anthropic } from './vendors/anthropic.ts';
import { vllm } from './vendors/chat-dialects.ts';
import type { Vendor } from './vendors/vendor.ts';

/** Its certificate is left in `dir` as `ca.pem`. */
async function secureServer(vendor: Vendor, dir: string): Promise<string> {
  const server = createServer(ownCertificate(dir), (_, response) =>
    response.end(vendor.stream('From afar.')),
  );
  return `${FAR_HOST}:${await listen(server)}`;
}

test.each([vllm, anthropic])(
  '$name is reached through the proxy and the authority of .env',
  async (vendor) => {
    const dir = scratch(HELPER);
    const host = await secureServer(vendor, dir);
    const proxy = await forwardProxy();
    writeFiles(dir, { '.env': `HTTPS_PROXY=${proxy.url}\nNODE_EXTRA_CA_CERTS=ca.pem\n` });
    const { api } = await testServer({ dir, model: vendor.model, env: vendor.env(`https://${host}`) });

    expect((await api.ask(await api.newChat(), 'Hello')).text).toBe('From afar.');
    expect(proxy.seen).toContainEqual({ line: `CONNECT ${host}` });
  },
);

test.each([
  [{}, /self.signed certificate.*name that file in NODE_EXTRA_CA_CERTS/],
  [{ NODE_EXTRA_CA_CERTS: 'lost.pem' }, /lost\.pem cannot be read/],
  [{ HTTPS_PROXY: 'socks5://127.0.0.1' }, /Write it like http:\/\/proxy:3128/],
])('with %j, the failure says what to correct', async (variables, message) => {
  const env = { ...vllm.env(`https://${await secureServer(vllm, scratch())}`), ...variables };
  expect((await apiAgent(env).ask()).failure?.message).toMatch(message);
});
