import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { expect, test } from 'vitest';
import { mockDns } from '../../support/dns.ts';
import { docxOf, pdfOf, site } from '../../support/documents.ts';
import { obeying, order } from '../../support/obey.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { forwardProxy, listen, ownCertificate } from '../../support/tunnel.ts';

const bookWith = (lines: string) => ({ 'agents/helper.book': `Helper\nUSE BROWSER\n${lines}` });

async function agentIn(dir: string) {
  const server = await testServer({ dir, script: obeying });
  const call = async (tool: string, input: object): Promise<string> =>
    (await server.api.ask(await server.api.newChat(), order(tool, input))).text;

  return { server, call, fetch: (url: string, offset?: number) => call('web_fetch', { url, offset }) };
}

test('web_fetch reads pages and documents, and reaches a private address only if the book names it', async () => {
  mockDns();
  const unnamedHits: unknown[] = [];
  const unnamed = await site(({ url }, response) => response.end(String(unnamedHits.push(url))));
  const pdf = await pdfOf('One', 'Two');

  const named = await site(({ url = '' }, response) => {
    if (url.startsWith('/to?')) response.writeHead(302, { location: url.slice(4) }).end();
    else if (url === '/report') response.end(pdf);
    else if (url === '/long') response.end(`${'a'.repeat(20_000)}the end`);
    else
      response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Tea</h1><a href="green">Green</a>');
  });
  const { server, call, fetch } = await agentIn(scratch(bookWith(`NETWORK ${new URL(named).host}`)));

  expect(await fetch(`${named}/to?/shop/`)).toBe(`# Tea\n\n[Green](${named}/shop/green)`);
  expect(await fetch(`${named}/report`)).toBe('[Page 1]\nOne\n\n[Page 2]\nTwo');
  expect(await fetch(`${named}/long`)).toMatch(
    /^\[There is more: read on with offset 20000 of 20007\.\]\na+$/,
  );
  expect(await fetch(`${named}/long`, 20_000)).toBe('the end');

  for (const url of [unnamed, `${named}/to?${unnamed}`, unnamed.replace('127.0.0.1', 'intranet.test')]) {
    expect(await fetch(url)).toMatch(/on this machine or a private network.*NETWORK/);
  }
  expect(unnamedHits).toEqual([]);
  expect(await fetch('example.com')).toContain('begins with https://');

  writeFiles(server.workspace(), { 'lease.docx': docxOf('The rent is 950.') });
  expect(await call('read_file', { path: 'lease.docx' })).toBe('The rent is 950.');

  await server.write({ 'agents/helper.book': 'Helper\nGOAL Help.' });
  await server.api.ask(await server.api.newChat(), 'Hello');
  expect(JSON.stringify(server.model.requests.at(-1)?.body.tools)).not.toContain('web_fetch');
});

test("web_fetch goes through the server's proxy, and checks certificates with its authorities", async () => {
  mockDns();
  const dir = scratch(bookWith(''));
  const answer: RequestListener = ({ headers }, response) => response.end(`At ${headers.host}`);
  const secure = `shop.example:${await listen(createServer(ownCertificate(dir, 'DNS:shop.example'), answer))}`;
  const plain = `shop.example:${new URL(await site(answer)).port}`;

  const proxy = await forwardProxy();
  writeFiles(dir, { '.env': `HTTP_PROXY=${proxy.url}\nNODE_EXTRA_CA_CERTS=ca.pem\n` });
  const { fetch } = await agentIn(dir);

  expect(await fetch(`https://${secure}/`)).toBe(`At ${secure}`);
  expect(await fetch(`http://${plain}/a#b`)).toBe(`At ${plain}`);
  expect(proxy.seen.map(({ line }) => line)).toEqual([`CONNECT ${secure}`, `GET http://${plain}/a`]);
  expect(await fetch(`https://not.${secure}/`)).toContain('does not match');
});
