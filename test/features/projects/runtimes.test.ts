import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnPostgres } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { describeWith } from '../../support/needs.ts';
import { living, outerPid } from '../../support/processes.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { writeFiles } from '../../support/scratch.ts';
import { type Setup, testServer } from '../../support/server.ts';
import { visit } from '../../support/visit.ts';

const SITE = { 'index.html': '<h1>Hello</h1>', 'my docs/index.html': 'Docs', '.env': 'SECRET=1' };
const APP = {
  'package.json': '{"scripts":{"dev":"node server.cjs"}}',
  'server.cjs': `require('http').createServer(({ url, headers }, response) => {
    const raw = {
      '/file': '200 OK\\r\\nContent-Length: 2\\r\\nContent-Disposition: attachment; filename="přehled.csv"\\r\\n\\r\\nok',
      '/odd': '304 Not Modified\\r\\nTrailer: x\\r\\n\\r\\n',
    }[url];
    if (raw) return response.socket.end('HTTP/1.1 ' + raw);
    if (url === '/away') response.writeHead(302, { location: 'http://' + headers.host + '/back' });
    else response.setHeader('set-cookie', ['retinue_4440=forged', 'theme=dark']);
    const sees = require('fs').existsSync('../../../../server.json');
    response.end(JSON.stringify({ pid: process.pid, cookie: headers.cookie, key: process.env.OPENAI_API_KEY, sees }));
  }).on('upgrade', ({ headers }, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\\r\\nConnection: Upgrade\\r\\nUpgrade: echo\\r\\nx-cookie: ' + headers.cookie + '\\r\\n\\r\\n');
    socket.pipe(socket);
  }).listen(process.env.PORT, process.env.HOST);`,
};
const ALLOWED = { 'agents/helper.book': 'Helper\nALLOW npm run dev\n' };

async function setUp(project: Record<string, string>, setup: Setup = {}) {
  const server = await testServer(setup);
  const { api, model } = server;
  writeFiles(join(server.workspace(), 'projects/site'), project);

  const send = async (tool: string, input: object = {}) => {
    model.script = ({ toolResults: [result] }) => result ?? callTool(tool, { name: 'site', ...input });
    const chatId = await api.newChat();
    return { chatId, turnId: await api.send(chatId, 'Go') };
  };
  const call = async (tool: string, input?: object) => {
    const { chatId, turnId } = await send(tool, input);
    await api.until(turnId, { state: 'answered' });
    return (await api.texts(chatId, 'agent')).join();
  };
  const start = async (input?: object): Promise<string> => JSON.parse(await call('project_start', input)).url;
  return { ...server, send, call, start };
}

describe('a static project', () => {
  test('is served on another site than the app, without its hidden files or links', async () => {
    const { api, start, workspace, dir } = await setUp(SITE);
    symlinkSync(join(dir, 'agents/helper.book'), join(workspace(), 'projects/site/book.txt'));
    const link = await start({ name: 'projects/site/' });
    expect((await api.get('agents/helper/projects')).items).toEqual([
      { name: 'site', runtime: { kind: 'static', url: link } },
    ]);

    const { origin, get } = await visit(link, api.key);
    const page = await get('/?x=1');
    expect(new URL(origin).hostname).not.toBe(new URL(api.url).hostname);
    expect([page.headers.get('content-type'), await page.text()]).toEqual([
      'text/html; charset=utf-8',
      '<h1>Hello</h1>',
    ]);
    expect((await get('/my docs')).headers.get('location')).toBe('/my%20docs/');

    for (const path of ['/.env', '/book.txt', '/..%2f..%2fMEMORY.md', '/%00', '/%E0', '/missing']) {
      expect((await get(path)).status, path).toBe(404);
    }
  });

  test('opens only for those who may see the agent, and only for as long as they may', async () => {
    const { api, start, write } = await setUp(SITE);
    const link = await start();
    await api.post('users', { name: 'dana', role: 'member' });
    const { key } = await api.post('keys', { user: 'dana', label: 'test' });

    const { entrance, origin, get } = await visit(link, key);
    expect((await get('/')).status).toBe(200);
    const refused = [fetch(link), fetch(origin), fetch(entrance), get('/', { origin: 'http://localhost:1' })];
    expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([401, 401, 401, 401]);

    await write({ 'agents/helper.book': 'Helper\nMETA VISIBILITY PRIVATE\n' });
    expect((await get('/')).status).toBe(401);
    expect((await fetch(link, { headers: { authorization: `Bearer ${key}` } })).status).toBe(404);
  });

  test('says so to a visitor who came through a proxy and could not reach it', async () => {
    const { api, start } = await setUp(SITE, { publicUrl: 'https://agents.example.com' });
    const { host, pathname } = new URL(await start());

    const headers = { host, authorization: `Bearer ${api.key}` };
    const [answer] = await once(request(api.url + pathname, { headers }).end(), 'response');
    expect(await text(answer)).toContain('project_unreachable');
  });

  test('has a link that outlasts a restart, until it is stopped', async () => {
    const { api, start, call, restart } = await setUp(SITE);
    const { pathname } = new URL(await start());
    await restart();
    const { get } = await visit(api.url + pathname, api.key);
    expect((await get('/')).status).toBe(200);

    expect(await call('project_stop')).toBe('Stopped.');
    await expect(get('/')).rejects.toThrow();
    expect((await api.call('GET', pathname)).body.error.code).toBe('project_not_running');
    expect(await call('project_start', { name: '../..' })).toContain('The projects are: site.');
  });
});

describeOnPostgres('with several nodes', (postgres) => {
  test("a static project's link works on each, and a stop reaches them all", async () => {
    const database = await postgres().createDatabase();
    const { start, call, dir } = await setUp(SITE, { database });
    const { pathname } = new URL(await start());
    const other = await testServer({ dir, database, role: 'private' });

    const { get } = await visit(other.api.url + pathname, other.api.key);
    expect((await get('/')).status).toBe(200);
    await call('project_stop');
    await expect.poll(() => get('/').catch(() => 'closed')).toBe('closed');
  });
});

describe('a dev script', () => {
  test('gets neither our cookies nor our keys, passes WebSockets, and stops when idle', async () => {
    const clock = new ManualClock();
    const { api, start, workspace } = await setUp(APP, { files: ALLOWED, clock });
    const { origin, cookie, get, json } = await visit(await start(), api.key);

    const { pid, ...seen } = await json();
    expect(seen).toEqual({ cookie: 'theme=light', sees: true });
    expect((await get('/')).headers.getSetCookie()).toEqual(['theme=dark']);
    expect((await get('/away')).headers.get('location')).toBe('/back');

    const headers = { cookie, connection: 'upgrade', upgrade: 'echo' };
    const [answer, socket] = await once(request(origin, { headers }).end(), 'upgrade');
    socket.on('error', () => {}).write('ping');
    expect([answer.headers['x-cookie'], String(await once(socket, 'data'))]).toEqual(['theme=light', 'ping']);

    for (const _ of [1, 2]) {
      clock.advance(20 * MINUTE_MS);
      expect((await json()).pid).toBe(pid);
    }
    const pids = [outerPid(join(workspace(), 'projects/site'), pid) ?? expect.fail('It is not running')];
    clock.advance(30 * MINUTE_MS);
    await expect.poll(() => living(pids)).toEqual([]);
    expect((await api.get('agents/helper/projects')).items).toEqual([
      { name: 'site', runtime: null, devScript: 'node server.cjs' },
    ]);
  });

  test('may send any headers without taking Retinue down', async () => {
    const { api, start } = await setUp(APP, { files: ALLOWED });
    const { get } = await visit(await start(), api.key);

    const file = await get('/file');
    const disposition = Buffer.from(file.headers.get('content-disposition') ?? '', 'latin1').toString();
    expect([disposition, await file.text()]).toEqual(['attachment; filename="přehled.csv"', 'ok']);

    await expect(get('/odd')).rejects.toThrow();
    expect((await get('/')).status).toBe(200);
  });

  test('counts as a command under PERMISSIONS', async () => {
    const { api, send, call, write } = await setUp(APP);
    const { turnId } = await send('project_start');
    await expect.poll(async () => JSON.stringify(await api.get('approvals'))).toContain('npm run dev');
    await api.post(`turns/${turnId}/cancel`);

    await write({ 'agents/helper.book': 'Helper\nPERMISSIONS read-only\n' });
    expect(await call('project_start')).toContain('This agent is read-only');
  });

  test('that fails tells the agent why', async () => {
    const { call } = await setUp({ ...APP, 'server.cjs': "require('left-pad')" }, { files: ALLOWED });
    expect(await call('project_start')).toMatch(/exited with code 1.*Cannot find module 'left-pad'/s);
  });

  describeWith('in the sandbox', bubblewrap, () => {
    test("runs unasked, and cannot see the server's files", async () => {
      const { api, start } = await setUp(APP, { sandbox: 'on' });
      expect(await (await visit(await start(), api.key)).json()).toMatchObject({ sees: false });

      await api.post('agents/helper/projects/site/stop');
      const { runtime } = await api.post('agents/helper/projects/site/start');
      expect(await (await visit(runtime.url, api.key)).json()).toMatchObject({ sees: false });
    });
  });
});
