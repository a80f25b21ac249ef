import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { mockDns } from '../../support/dns.ts';
import { describeWith } from '../../support/needs.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { testServer } from '../../support/server.ts';
import { forwardProxy, listen } from '../../support/tunnel.ts';

/** Runs the message as a script, in which `get(host)` gives a page's text, or the words of its refusal. */
const PROGRAM = `
const { messages, instructions } = JSON.parse(require('fs').readFileSync(0, 'utf8'));
const get = (host, signal) => new Promise((resolve) => {
  const path = 'http://' + host + ':' + process.argv[2];
  require('http').get(process.env.HTTP_PROXY, { path, signal, agent: false }, (answer) => resolve(require('stream/consumers').text(answer)))
    .on('error', () => resolve('Gave up.'));
});
Promise.resolve(eval(messages.at(-1).text)).then((said) => process.stdout.write([said].flat().join('|')));`;

async function setUp(lines = '') {
  mockDns();
  const port = await listen(createServer((_, response) => response.end('Page.')));
  const book = (more: string) => `Helper\n\nGOAL Help.\nHARNESS command node ./run.cjs ${port}\n${more}\n`;
  const clock = new ManualClock();
  const server = await testServer({
    files: { 'agents/helper.book': book(lines), 'agents/run.cjs': PROGRAM },
    env: { HTTP_PROXY: (await forwardProxy()).url },
    sandbox: 'on',
    clock,
  });

  const { api } = server;
  const chat = await api.newChat();
  const open = async () => (await api.get('approvals')).items;
  async function request() {
    await expect.poll(open).toHaveLength(1);
    return (await open())[0];
  }
  const answer = async (verdict: object) => api.post(`approvals/${(await request()).id}`, verdict);
  async function reply(turn: string) {
    expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
    return (await api.texts(chat, 'agent')).at(-1);
  }
  return { server, api, chat, clock, book, open, request, answer, reply };
}

describeWith('a host that the book does not name', bubblewrap, () => {
  test('is asked about once for many connections, and "once" lasts for that turn alone', async () => {
    const { api, chat, request, answer, reply } = await setUp('NETWORK named.example\nPERMISSIONS full');
    const script =
      'Promise.all(["named", "new", "new", "new"].map((name) => get(name + ".example"))).then(async (pages) => [...pages, await get("new.example")])';

    const turn = await api.send(chat, script);
    expect((await request()).action).toMatchObject({ kind: 'network', summary: 'reach new.example' });
    await answer({ decision: 'allow' });
    expect(await reply(turn)).toBe('Page.|Page.|Page.|Page.|Page.');

    const next = await api.send(chat, 'get("new.example")');
    await answer({ decision: 'deny', reason: 'Not that one' });
    const words =
      'An admin denied this: Not that one. The agent may not reach new.example. To allow it, add "NETWORK new.example" to its book.';
    expect(await reply(next)).toBe(`${words}\n`);
    expect(await api.texts(chat, 'notice')).toEqual([words]);
  });

  test('is not asked about again after "always"', async () => {
    const { api, chat, answer, reply } = await setUp();
    const turn = await api.send(chat, 'get("new.example")');
    await answer({ decision: 'always' });
    expect(await reply(turn)).toBe('Page.');
    expect((await api.ask(chat, 'get("new.example")')).text).toBe('Page.');

    const told = 'Its model and new.example. Another public host needs approval.';
    expect((await api.get('agents/helper/access')).reaches).toBe(told);
    expect(JSON.stringify(await api.get('doctor'))).toContain(told);

    // Not even once the attempt may ask about no more hosts.
    const crowded =
      'Promise.race([...Array(21).keys()].map((index) => get(index + ".example"))).then(() => get("new.example")).then((page) => process.stdout.write(page, () => process.exit())).then(() => "")';
    expect((await api.ask(chat, crowded)).text).toBe('Page.');
  });

  test('parks the turn while a program waits, and the answer covers the next attempt', async () => {
    const { api, chat, clock, request, answer, reply } = await setUp();
    const turn = await api.send(chat, 'get("new.example").then(() => get("new.example"))');
    await request();

    await expect
      .poll(() => {
        clock.advance(MINUTE_MS);
        return api.turn(turn);
      })
      .toMatchObject({ state: 'waiting' });
    await answer({ decision: 'allow' });
    expect(await reply(turn)).toBe('Page.');
    expect(await api.texts(chat, 'notice')).not.toContainEqual(expect.stringContaining('NETWORK'));
  });

  test('holds nothing up once its program has given up, and is recorded', async () => {
    const { server, api, chat, clock, open, request, reply } = await setUp();
    const until = (name: string) =>
      `new Promise((go) => { const timer = setInterval(() => require("fs").existsSync("${name}") && go(clearInterval(timer)), 10); })`;
    const touch = (name: string) =>
      server.write({ [`${server.workspace().slice(server.dir.length)}/${name}`]: '' });

    const turn = await api.send(
      chat,
      `const stop = new AbortController(); ${until('stop')}.then(() => stop.abort()); get("ping.example", stop.signal).then(() => ${until('end')}).then(() => "Done.")`,
    );
    await request();
    await touch('stop');
    await expect
      .poll(() => api.texts(chat, 'notice'))
      .toEqual([expect.stringMatching(/^Nobody answered.*NETWORK ping.example/)]);

    clock.advance(5 * MINUTE_MS);
    await touch('end');
    expect(await reply(turn)).toBe('Done.');
    expect(await api.turn(turn)).toMatchObject({ attempts: 1 });
    expect(await open()).toEqual([]);
  });

  test('cannot bury the admins in requests or the chat in notices', async () => {
    const { api, chat, open } = await setUp();
    await api.send(chat, 'Promise.all([...Array(80).keys()].map((index) => get(index + ".example")))');

    await expect
      .poll(() => api.texts(chat, 'notice'))
      .toContainEqual(expect.stringContaining('too many to list'));
    await expect.poll(open).toHaveLength(20);
    expect(await api.texts(chat, 'notice')).toHaveLength(31);
  });

  test('is reached with USE BROWSER, and the agent is otherwise told of the rule', async () => {
    const { server, api, chat, book } = await setUp('NETWORK packages');
    expect((await api.ask(chat, 'instructions')).text).toMatch(
      /may reach only these hosts unasked: packages/,
    );
    expect((await api.ask(chat, 'get("registry.npmjs.org")')).text).toBe('Page.');

    await server.write({ 'agents/helper.book': book('USE BROWSER') });
    expect((await api.ask(chat, 'get("new.example")')).text).toBe('Page.');
  });
});
