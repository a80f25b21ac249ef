import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../src/base/package.ts';
import { findProgram } from '../../src/process/find-program.ts';
import { describeWith } from '../support/needs.ts';
import { PASSWORD } from '../support/people.ts';
import { freePort } from '../support/port.ts';
import { scratch } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';

const HOST = 'agents.example.com';
const nginx = findProgram('nginx', { PATH: `${process.env.PATH}:/usr/sbin` }) ?? '';
const openssl = findProgram('openssl', process.env) ?? '';

/** Runs the recipe of docs/deployment.md on loopback, and returns a way to call through it. */
async function startProxy(port: number, upstream: string) {
  const dir = scratch();
  const subject = ['-subj', `/CN=${HOST}`, '-addext', `subjectAltName=DNS:${HOST}`];
  const files = ['-keyout', 'privkey.pem', '-out', 'fullchain.pem'];
  execFileSync(openssl, ['req', '-x509', '-newkey', 'ed25519', '-nodes', ...subject, ...files], {
    cwd: dir,
    stdio: 'ignore',
  });

  const recipe = (
    readFileSync(packagePath('docs/deployment.md'), 'utf8').match(/```nginx\n(.*?)```/s)?.[1] ?? ''
  )
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('http://127.0.0.1:4440', upstream)
    .replaceAll('/etc/ssl/retinue', dir);
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${name};`,
  );
  const main = 'daemon off; master_process off; pid nginx.pid; events {}';
  writeFileSync(join(dir, 'nginx.conf'), `${main} http { access_log off; ${folders.join(' ')} ${recipe} }`);

  const child = spawn(nginx, ['-p', dir, '-c', 'nginx.conf', '-e', 'stderr'], { stdio: 'inherit', env: {} });
  const ended = once(child, 'close');
  onTestFinished(async () => {
    child.kill();
    await ended;
  });

  const ca = readFileSync(join(dir, 'fullchain.pem'));
  const call = async (method: string, path: string, body?: object, headers = {}) => {
    const target = { host: '127.0.0.1', port, servername: HOST, ca, method, path, agent: false };
    const outgoing = request({ ...target, headers: { host: `${HOST}:${port}`, ...headers } });
    outgoing.end(body && JSON.stringify(body));
    return (await once(outgoing, 'response'))[0] as IncomingMessage;
  };
  await expect.poll(async () => text(await call('GET', '/ok'))).toBe('{"ok":true}');
  return call;
}

describeWith('behind nginx', { isMet: !!nginx && !!openssl, remedy: 'Install nginx and openssl.' }, () => {
  test('the recipe signs in over TLS, streams a reply as it is written, and passes large bodies', async () => {
    const port = await freePort();
    const origin = `https://${HOST}:${port}`;
    const { api, model, logs } = await testServer({
      publicUrl: origin,
      trustProxy: '127.0.0.1',
      script: () => new Promise(() => {}),
    });
    const call = await startProxy(port, api.url);
    await api.post('users', { name: 'dana', password: PASSWORD });
    expect((await api.post('sign-in-links')).url).toContain(`${origin}/sign-in?token=`);

    // Here nginx's peer is a trusted address too, so the hop before it counts.
    await call(
      'POST',
      '/api/v1/session',
      { name: 'dana', password: 'wrong' },
      { 'x-forwarded-for': '198.51.100.7' },
    );
    expect(logs.at(-1)?.text).toContain('came from 198.51.100.7');

    const session = await call('POST', '/api/v1/session', { name: 'dana', password: PASSWORD }, { origin });
    const [setCookie = ''] = session.headers['set-cookie'] ?? [];
    expect(setCookie).toMatch(/HttpOnly; Secure/);
    const browser = {
      origin,
      cookie: setCookie.split(';')[0],
      'retinue-proof': session.headers['retinue-proof'],
    };

    const foreign = await call(
      'POST',
      '/api/v1/agents/helper/chats',
      {},
      { ...browser, origin: 'https://other.example' },
    );
    expect(foreign.statusCode).toBe(403);
    const { id } = JSON.parse(await text(await call('POST', '/api/v1/agents/helper/chats', {}, browser)));

    let heard = '';
    const stream = await call('GET', `/api/v1/chats/${id}/events`, undefined, browser);
    stream
      .on('error', () => {})
      .on('data', (chunk) => {
        heard += chunk;
      });
    await call('POST', `/api/v1/chats/${id}/messages`, { text: 'Hello' }, browser);
    (await model.request(0)).say('The first words');
    await expect.poll(() => heard).toContain('The first words');

    const large = await call('POST', `/api/v1/chats/${id}/messages`, { text: '"'.repeat(900_000) }, browser);
    expect(large.statusCode).toBe(202);
  });
});
