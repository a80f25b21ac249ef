import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { cue, saying, typed } from '../support/cue.ts';
import { freePort } from '../support/port.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser } from './support.ts';
import { exchanges, say } from './user.ts';

const OUTAGE = { expectedErrors: /net::ERR_|status of 503/ };

/** Stands before a server, so that its connections can be cut. */
async function behindRelay(server: Awaited<ReturnType<typeof testServer>>) {
  const sockets = new Set<Socket>();
  const relay = createServer((near) => {
    const far = connect(Number(new URL(server.api.url).port), '127.0.0.1');
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => [near, far].map((end) => end.destroy()));
    }
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');

  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    relay.close();
  });

  const url = `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
  return {
    cut,
    api: { url },
    signInLink: async () => (await server.signInLink()).replace(server.api.url, url),
  };
}

describeInBrowser('the connection', (open) => {
  test('a restart in mid-reply loses and doubles nothing', async () => {
    const server = await testServer({
      port: await freePort(),
      script: (request) => saying(request, 'Cut off'),
    });
    const page = await open(server, '/agents/helper', OUTAGE);
    await say(page, 'One');
    await page.getByText('Cut off').waitFor();
    await say(page, 'Two');

    await server.stop();
    await page.getByText('Reconnecting').waitFor();
    server.model.script = (request) => `Re ${typed(request).slice(-3)}.`;
    await server.start();

    await page.getByRole('button', { name: 'Copy reply' }).nth(1).waitFor();
    await expect
      .poll(() => exchanges(page))
      .toEqual([expect.stringMatching(/^One Re One\. just/), expect.stringMatching(/^Two Re Two\. just/)]);
    await page.getByText('Reconnecting').waitFor({ state: 'detached' });
  });

  test('a dropped stream resumes in the middle of the text', async () => {
    const server = await testServer({ script: (request) => saying(request, 'Alpha ') });
    const relay = await behindRelay(server);
    const page = await open(relay, '/agents/helper', OUTAGE);
    await say(page, 'Go');
    await page.getByText('Alpha').waitFor();
    const request = await server.model.request(0);

    relay.cut();
    request.say('beta ');
    await page.getByText('Alpha beta', { exact: true }).waitFor();
    request.say('gamma');
    await page.getByText('Alpha beta gamma', { exact: true }).waitFor();
  });

  test('a message whose acknowledgement is lost is sent once', async () => {
    const server = await testServer();
    const chatId = await server.api.newChat();
    const page = await open(server, `/chats/${chatId}`, OUTAGE);
    await page.route('**/messages', (route) => route.fetch().then(() => route.abort()), { times: 1 });

    await say(page, 'Only once');
    expect(await server.api.texts(chatId, 'user')).toEqual(['Only once']);
  });

  test('a change while the page is still loading is not missed', async () => {
    const server = await testServer();
    const page = await open(server, '/sign-in');
    await page.route(
      '**/api/v1/server',
      async (route) => {
        const response = await route.fetch();
        await server.api.post('pause');
        await route.fulfill({ response });
      },
      { times: 1 },
    );

    await page.goto('/');
    await page.getByText('All agents are paused').waitFor();
  });

  test('more tabs than a browser has connections all follow their chats', async () => {
    const rest = cue();
    const server = await testServer({
      script: (request) => saying(request, `Re ${typed(request)}`, rest.promise),
    });
    const chatIds = await Promise.all(Array.from({ length: 7 }, () => server.api.newChat()));
    const first = await open(server, `/chats/${chatIds[0]}`);

    const tabs = [first];
    for (const chatId of [...chatIds.slice(1), chatIds[0]]) {
      const tab = await first.context().newPage();
      await tab.goto(`/chats/${chatId}`);
      await tab.getByRole('heading', { name: 'Helper' }).waitFor();
      tabs.push(tab);
    }

    for (const [index, chatId] of chatIds.entries()) await server.api.send(chatId, `n${index}`);
    rest.give('.');
    for (const [index, tab] of tabs.entries()) {
      await tab.getByText(`Re n${index % 7}.`, { exact: true }).waitFor();
    }
  }, 180_000);

  test('a browser with no shared workers streams too', async () => {
    const page = await open(await testServer());
    await page.addInitScript('delete globalThis.SharedWorker');
    await page.goto('/agents/helper');
    await say(page, 'One');
    await say(page, 'Two');
    await page.getByRole('button', { name: 'Copy reply' }).nth(1).waitFor();
    await expect
      .poll(() => exchanges(page))
      .toEqual([expect.stringMatching(/^One OK/), expect.stringMatching(/^Two OK/)]);
  });
});
