import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ManualClock } from '../support/clock.ts';
import { cue, saying, typed } from '../support/cue.ts';
import { callTool } from '../support/model.ts';
import { obeying, order } from '../support/obey.ts';
import { addPerson, PASSWORD } from '../support/people.ts';
import { writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';
import { nudge } from '../support/unattended.ts';
import { describeInBrowser, expectAccessible } from './support.ts';
import { say } from './user.ts';

describeInBrowser('signing in', (open) => {
  test('a link works once; a password signs a member in, who gets no admin’s pages, and out', async () => {
    const server = await testServer();
    await server.api.post('users', { name: 'dana', role: 'member', password: PASSWORD });
    const link = await server.signInLink();
    await (await open(server, link, { link: null })).getByRole('heading', { name: 'Home' }).waitFor();

    const page = await open(server, link, {
      link: null,
      timezoneId: 'Europe/Prague',
      expectedErrors: /status of 401/,
    });
    await page.getByText('already used').waitFor();
    await expectAccessible(page);
    await page.getByLabel('Name').fill('dana');
    await page.getByLabel('Password').fill('not that one');
    await page.keyboard.press('Enter');
    await page.getByRole('alert').waitFor();
    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');

    await page.getByRole('navigation').getByRole('link', { name: 'Helper' }).click();
    await say(page, 'Hello');
    expect(await page.getByRole('link', { name: /^(Book|Workspace|New agent)$/ }).count()).toBe(0);
    expect(await page.getByRole('link', { name: 'Plans' }).count()).toBe(1);
    const me = `/api/v1/me?proof=${await page.evaluate('localStorage["retinue proof"]')}`;
    expect(await (await page.request.get(me)).json()).toMatchObject({ timeZone: 'Europe/Prague' });

    await page.getByLabel('Message', { exact: true }).fill('Unsent');
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    expect((await page.request.get(me)).status()).toBe(401);
    expect(await page.evaluate('localStorage.length')).toBe(0);
  });

  test('another port gets a cookie that opens nothing, while a link to a preview still opens', async () => {
    const server = await testServer({ script: obeying });
    writeFiles(server.workspace(), { 'projects/site/index.html': '<h1>A preview</h1>' });
    const { text } = await server.api.ask(
      await server.api.newChat(),
      order('project_start', { name: 'site' }),
    );
    const neighbour = createServer(({ headers }, response) => response.end(headers.cookie));
    await once(neighbour.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void neighbour.close());

    const page = await open(server, await server.signInLink(), {
      link: null,
      expectedErrors: /status of 40[14]/,
    });
    await page.getByRole('heading', { name: 'Home' }).waitFor();
    expect(page.url()).toBe(`${server.api.url}/`);

    await page.goto(`http://127.0.0.1:${(neighbour.address() as AddressInfo).port}`);
    const cookie = await page.locator('body').innerText();
    expect(cookie).toMatch(/^retinue_/);
    expect((await fetch(`${server.api.url}/api/v1/me`, { headers: { cookie } })).status).toBe(401);

    await page.goto(JSON.parse(text).url, { waitUntil: 'commit' });
    await page.getByRole('heading', { name: 'A preview' }).waitFor();
  });

  test("an agent's page tells an admin what it can read, change, reach and spend", async () => {
    const files = { 'agents/helper.book': 'Helper\nUSE FOLDER ..\nBUDGET $2 per turn' };
    const page = await open(await testServer({ files }), '/agents/helper');
    await page.getByRole('button', { name: /^What it can read/ }).click();

    await page.getByText('At most $2 per turn.').waitFor();
    await page.getByText('is not lent').waitFor();
    await expectAccessible(page);
  });

  test.for(['/', '/agents/helper'])('the first load of %s is under 250 kB, font included', async (path) => {
    const page = await open(await testServer(), path);
    await page
      .getByRole('main')
      .getByText(/No chats yet|^Helper$/)
      .last()
      .waitFor();
    await page.evaluate('document.fonts.ready');

    const sizes = await page.evaluate<number[]>(
      'performance.getEntries().map((entry) => entry.encodedBodySize ?? 0)',
    );
    const bytes = sizes.reduce((sum, size) => sum + size);
    expect(bytes).toBeGreaterThan(100_000);
    expect(bytes).toBeLessThan(250_000);
  });
});

describeInBrowser('what needs a person', (open) => {
  test("a chat's failure and its report share one button, since they share a read mark", async () => {
    const answers = [{ status: 400, body: { error: { message: 'No such model' } } }, 'The build is red.'];
    const server = await testServer({ maxAttempts: 1, script: () => answers.shift() ?? '' });
    const { api } = server;
    const plan = await api.post('agents/helper/plans', { message: 'Look', cronExpression: '0 3 1 1 *' });
    while (answers.length > 0) await api.ended((await api.post(`plans/${plan.id}/run`)).turnId);

    const page = await open(server, '/');
    for (const label of ['New failure', 'New report']) await page.getByText(label).waitFor();
    await page.getByRole('button', { name: 'Mark read' }).click();
    await page.getByText('Nothing needs you').waitFor();
  });

  test('Home shows reports, failures and broken books as they come; the goal chat folds quiet wake-ups', async () => {
    const server = await testServer({ script: () => 'NOTHING_TO_REPORT', maxAttempts: 1 });
    const { api, model } = server;
    const page = await open(server);
    await page.getByText('Nothing needs you').waitFor();

    const plan = await api.post('agents/helper/plans', { message: 'Look around', intervalMs: 7_200_000 });
    await page.getByText(/Wakes\s*in 2 hr/).waitFor();
    for (const reply of ['NOTHING_TO_REPORT', 'NOTHING_TO_REPORT', 'The disk is full.']) {
      model.script = () => reply;
      await api.ended((await api.post(`plans/${plan.id}/run`)).turnId);
    }
    model.script = () => ({ status: 400, body: { error: { message: 'Out of cheese' } } });
    await api.send(await api.newChat(), 'Try');
    await server.write({ 'agents/helper.book': 'Helper\n\nPERMISSIONS sometimes\n' });

    await page.getByText('agents/helper.book is broken').waitFor();
    await page.getByRole('link', { name: /New failure.*Out of cheese/ }).waitFor();
    await expectAccessible(page);

    await page.getByRole('link', { name: /New report.*The disk is full/ }).click();
    await page.getByRole('button', { name: /2 quiet wake-ups/ }).waitFor();
    expect(await page.getByRole('article').count()).toBe(1);
    await page.getByText('its last good version runs').waitFor();
    await expect.poll(async () => (await api.get('inbox')).items).toMatchObject([{ kind: 'failure' }]);
  });

  test('Home shows an outage, and tries again when asked', async () => {
    const server = await testServer({
      clock: new ManualClock(new Date().toISOString()),
      script: () => ({ status: 503, body: { error: 'Down for repairs' } }),
    });
    const page = await open(server);
    await page.getByText('Nothing needs you').waitFor();
    await nudge(server.api);
    await page.getByText('mock is away, and a turn waits').waitFor();
    await expectAccessible(page);

    server.model.script = () => 'All is well.';
    await page.getByRole('button', { name: 'Try now' }).click();
    await page.getByRole('link', { name: /New report.*All is well/ }).waitFor();
  });

  test('Home shows a notification that fails', async () => {
    const receiver = createServer((_, response) => response.writeHead(503).end()).listen(0, '127.0.0.1');
    await once(receiver, 'listening');
    onTestFinished(() => void receiver.close().closeAllConnections());

    const server = await testServer({
      files: {
        'agents/helper.book': `Helper\n\nNOTIFY http://127.0.0.1:${(receiver.address() as AddressInfo).port}/\n`,
      },
    });
    const page = await open(server);
    await page.getByText('Nothing needs you').waitFor();
    await server.api.post('agents/helper/review');
    await page.getByText('A notification did not reach').waitFor();
  });

  test('an approval shows its diff in place, and is denied with a reason or allowed, by an admin only', async () => {
    const server = await testServer({
      files: { 'agents/helper.book': 'Helper\n\nPERMISSIONS ask\n' },
      script: (request) =>
        request.toolResults[0] ??
        callTool('write_file', { path: `${typed(request)}.txt`, content: 'new\u202Eline\n' }),
    });
    const page = await open(server, '/agents/helper');
    await say(page, 'first');
    await page.getByText('+new\\u{202e}line').waitFor();
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Deny…' }).click();
    await page.getByLabel('Reason').fill('Not on a Friday');
    await page.keyboard.press('Enter');
    await page.getByRole('article').getByText('Not on a Friday').waitFor();

    await say(page, 'other');
    await page.getByRole('button', { name: 'Allow once' }).click();
    await page.getByRole('button', { name: 'Copy reply' }).nth(1).waitFor();

    await addPerson(server.api, 'dana');
    const member = await open(server, '/agents/helper', {
      link: (await server.api.post('sign-in-links', { user: 'dana' })).url,
    });
    await say(member, 'second');
    await member.getByText('Waiting for an admin').waitFor();
    expect(await member.getByRole('button', { name: /Allow/ }).count()).toBe(0);

    await page.getByRole('link', { name: /^Home/ }).click();
    await page.getByText('Needs approval', { exact: true }).waitFor();
    await page.getByRole('button', { name: 'Allow always' }).click();
    await member.getByRole('button', { name: 'Copy reply' }).waitFor();
    expect((await server.api.get('agents/helper/grants')).items).toHaveLength(1);

    const dana = (await server.api.get('users')).items.find(({ name }: { name: string }) => name === 'dana');
    const written = (dir: string) =>
      ['first', 'other', 'second'].filter((name) => existsSync(join(dir, `${name}.txt`)));
    expect(written(server.workspace())).toEqual(['other']);
    expect(written(`${server.workspace()}@${dana.id}`)).toEqual(['second']);
  });

  test('with no harness, the page says how to connect one and offers the demo, and a message waits', async () => {
    const server = await testServer({
      files: {
        'agents/helper.book': 'Helper\n\nKNOWLEDGE ./broken.pdf\n',
        'agents/broken.pdf': 'No PDF at all',
      },
      harness: undefined,
      model: undefined,
      env: { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' },
    });
    const page = await open(server, '/agents/helper');
    await page.getByText('Use a subscription').click();
    await page.getByText('retinue connect').waitFor();
    await page.getByText('retinue start --demo').waitFor();
    await page.getByText('cannot read some of its knowledge').waitFor();
    await say(page, 'Anyone there?');
    await page.getByText('Waiting for a harness').waitFor();
    await expectAccessible(page);
  });

  test('a fallback’s reply names it, and a hold is lifted from Home', async () => {
    const server = await testServer({
      files: {
        'agents/helper.book': 'Helper\n\nHARNESS api\nHARNESS command node ./spare.mjs\n',
        'agents/spare.mjs': 'console.log("Spare here")',
      },
      script: () => ({ status: 401, body: { error: { message: 'Bad key' } } }),
    });
    const page = await open(server, '/agents/helper');
    await say(page, 'Hello');
    await page.getByText('Answered by command').waitFor();

    await page.getByRole('link', { name: /^Home/ }).click();
    await page.getByRole('button', { name: 'Lift the hold' }).click();
    await page.getByText('Nothing needs you').waitFor();
    expect((await server.api.get('server')).holds).toEqual([]);
  });

  test('chips show plans and refusals, and open a consultation live, linked both ways', async () => {
    const rest = cue();
    const tools = [
      { name: 'plan_set', input: { message: 'Check back', intervalMs: 7_200_000 } },
      { name: 'plan_cancel', input: { id: 'none' } },
      { name: 'team_chat_clerk', input: { message: 'Is it filed?' } },
    ];
    const server = await testServer({
      files: {
        'agents/helper.book': 'Helper\n\nTEAM {Clerk}\n',
        'agents/clerk.book': 'Clerk\n\nGOAL File.\n',
      },
      script: (request) => {
        if (request.prompt.includes('Is it filed?')) return saying(request, 'Looking', rest.promise);
        return request.toolResults.length > 0 ? 'All done.' : { tools };
      },
    });
    const page = await open(server, '/agents/helper');
    await say(page, 'Go');
    await page.getByRole('link', { name: /Planned: Check back.*2 hours/ }).waitFor();
    await page.getByText('A change of plans was refused').waitFor();

    await page.getByRole('button', { name: /Asking Clerk/ }).click();
    await page.getByRole('dialog').getByText('Looking').waitFor();
    rest.give(', and yes.');
    await page.getByRole('dialog').getByText('Looking, and yes.').waitFor();
    await expectAccessible(page);

    await page.getByRole('link', { name: 'Open as a page' }).click();
    await page.getByRole('heading', { name: 'Is it filed?' }).waitFor();
    expect(await page.getByRole('textbox').count()).toBe(0);
    await page.getByRole('link', { name: 'Where it was asked' }).click();
    await page.locator('[data-sought]', { hasText: 'All done.' }).waitFor();
  });

  test('the demo says on every page that it is scripted, and keeps offering its prompts', async () => {
    const page = await open(await testServer({ demo: true }));
    await page.getByText('Replies are scripted').waitFor();
    await page.getByRole('navigation').getByRole('link', { name: 'Guide' }).click();
    await page.getByRole('button', { name: 'Remember that I like tea' }).click();
    await page.getByRole('button', { name: 'Copy reply' }).waitFor();
    await page.getByRole('button', { name: 'What do you remember?' }).click();
    await page.getByRole('article').getByRole('listitem').getByText('Likes tea.').waitFor();
    expect(await page.getByText('Replies are scripted').count()).toBe(1);
  });
});
