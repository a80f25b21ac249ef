import { expect, test } from 'vitest';
import { HOUR_MS } from '../../../src/base/clock.ts';
import { spawnCli } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnBoth, describeOnPostgres } from '../../support/databases.ts';
import { addPerson } from '../../support/people.ts';
import { scratch } from '../../support/scratch.ts';
import { type Setup, testServer } from '../../support/server.ts';
import { beginSignIn, consent, NAMED_CLIENT, protectedMcp, serverNamed, signIn, visit } from './issuer.ts';
import { agentWith, obeying, sendJson } from './support.ts';

const LIST = 'call cal_list_events';
const DONE = 'list_events is done.';

async function protectedAgent(setup: Setup = {}, options = '') {
  const { mcp, issuer } = await protectedMcp();
  const agent = await agentWith(`USE MCP ${mcp.url} name=cal ${options}`, setup);
  return { mcp, issuer, agent, api: agent.api, view: () => serverNamed(agent.api, 'cal') };
}

describeOnBoth('a login', (newDatabase) => {
  test('is asked for, outlasts a restart, is renewed, and ends at a sign-out', async () => {
    const { mcp, issuer, agent, api, view } = await protectedAgent(
      { database: await newDatabase() },
      '-H "X-Team: blue"',
    );
    await agent.say('Hello');
    expect(await agent.notices()).toEqual([expect.stringMatching(/needs a sign-in.*"retinue connect cal"/)]);
    expect(await view()).toMatchObject({
      canSignIn: true,
      needsSignIn: true,
      signedInAt: null,
      agents: ['helper'],
    });

    expect(await signIn(api)).toContain('signed in to &quot;cal&quot;');
    expect(await view()).toMatchObject({
      needsSignIn: false,
      isSigningIn: false,
      signedInAt: expect.any(String),
    });
    await agent.restart();
    expect(await agent.say(LIST)).toBe(DONE);

    issuer.accessTokens.clear();
    mcp.result = (_, { headers }) => ({ content: [{ type: 'text', text: headers.authorization }] });
    expect(await agent.say(LIST)).toBe('Bearer [secret]');
    expect(issuer.grants).toEqual(['authorization_code', 'refresh_token']);
    expect(JSON.stringify([agent.model.requests, agent.logs, await view()])).not.toMatch(
      /(access|refresh)-\w{8}/,
    );
    expect(JSON.stringify(issuer.headers)).not.toContain('blue');

    await api.ok('DELETE', `mcp-servers/${(await view()).id}/login`);
    await agent.say('Hello');
    expect(agent.offered('cal')).toEqual([]);
  });
});

describeOnPostgres('two nodes', (postgres) => {
  test('that find a token spent renew it once between them', async () => {
    const database = await postgres().createDatabase();
    const { mcp, issuer, agent, api, view } = await protectedAgent({ database });
    const other = await testServer({ dir: agent.dir, database, script: obeying });
    await signIn(api);

    issuer.accessTokens.clear();
    const seen = mcp.seen.length;
    issuer.onRefresh = () => expect.poll(() => mcp.seen.length).toBeGreaterThanOrEqual(seen + 2);
    const path = `mcp-servers/${(await view()).id}/check`;
    expect(await Promise.all([api.post(path), other.api.post(path)])).toMatchObject([
      { error: null },
      { error: null },
    ]);
    expect(issuer.grants).toEqual(['authorization_code', 'refresh_token']);
  });
});

test('an issuer that is down costs no login, and one that has revoked it asks for another', async () => {
  const clock = new ManualClock();
  const { issuer, agent, api, view } = await protectedAgent({ clock });
  await signIn(api);

  await clock.advance(HOUR_MS);
  issuer.isDown = true;
  await agent.say('Hello');
  issuer.isDown = false;
  expect(await agent.say(LIST)).toBe(DONE);

  issuer.accessTokens.clear();
  issuer.refreshTokens.clear();
  await agent.say('Hello');
  expect(await agent.notices()).toEqual([
    expect.stringContaining('Try again later'),
    expect.stringContaining('needs a sign-in'),
  ]);
  expect(await view()).toMatchObject({ needsSignIn: true, signedInAt: null });

  await signIn(api);
  expect(await agent.say(LIST)).toBe(DONE);
});

const NAMING = `client-id=${NAMED_CLIENT} client-secret=$CAL_SECRET`;
const WITH_SECRET = { env: { CAL_SECRET: 'dummy-secret' } };

test.for([
  [503, 'Service Unavailable', '', 'Try again later'],
  [429, 'rate_limited', '', 'Try again later'],
  [404, 'Not Found', '', 'Try again later'],
  [401, 'invalid_client', NAMING, 'Check client-id= and client-secret='],
  [401, 'invalid_client', '', 'needs a sign-in'],
  [403, 'invalid_grant', '', 'needs a sign-in'],
  [200, 'bad_refresh_token', '', 'needs a sign-in'],
] as const)(
  'a renewal that is answered %i %s, with the options %j, says "%s"',
  async ([status, error, options, words]) => {
    const { issuer, api, view } = await protectedAgent(WITH_SECRET, options);
    await signIn(api);
    const check = async () => (await api.post(`mcp-servers/${(await view()).id}/check`)).error;

    issuer.accessTokens.clear();
    issuer.refusal = { status, error };
    expect((await check()).message).toContain(words);

    issuer.refusal = undefined;
    expect((await check())?.code).toBe(words === 'needs a sign-in' ? 'mcp_sign_in_needed' : undefined);
  },
);

test.for([
  ['oauth-authorization-server', ''],
  ['oauth-authorization-server', NAMING],
  ['openid-configuration', ''],
] as const)(
  'a sign-out revokes both tokens at an issuer with %s, given the options %j',
  async ([document, options]) => {
    const { issuer, api, view } = await protectedAgent(WITH_SECRET, options);
    issuer.document = document;
    await signIn(api);
    expect([issuer.accessTokens.size, issuer.refreshTokens.size]).toEqual([1, 1]);

    await api.ok('DELETE', `mcp-servers/${(await view()).id}/login`);
    expect([issuer.accessTokens.size, issuer.refreshTokens.size]).toEqual([0, 0]);
  },
);

test.for(['isDown', 'isSilent'] as const)(
  'a sign-out counts, with a warning, while the issuer %s',
  async (state) => {
    const { issuer, agent, api, view } = await protectedAgent();
    await signIn(api);

    issuer[state] = true;
    await api.ok('DELETE', `mcp-servers/${(await view()).id}/login`);
    expect(await view()).toMatchObject({ signedInAt: null });
    expect(JSON.stringify(agent.logs)).toContain('could not be revoked');
  },
);

test('a tool that needs a further scope says so, and the next sign-in asks for both', async () => {
  const { issuer, agent, api, view } = await protectedAgent();
  issuer.callScope = 'write';
  await signIn(api);

  expect(await agent.say(LIST)).toMatch(/needs more rights.*\(write\).*retinue connect cal/);
  expect(await view()).toMatchObject({ needsSignIn: true, signedInAt: expect.any(String) });

  await signIn(api);
  expect(await agent.say(LIST)).toBe(DONE);
  expect([...issuer.accessTokens.values()]).toEqual(['read', 'read write']);
});

test('a sign-in counts once and in time, and one that fails leaves the login as it was', async () => {
  const clock = new ManualClock();
  const { issuer, agent, api, view } = await protectedAgent({ clock });
  const back = await beginSignIn(api, 'cal');
  expect((await visit(back.replace('state=', 'state=x'))).status).toBe(400);
  expect((await visit(back)).status).toBe(200);
  expect(await (await visit(back)).text()).toContain('unknown, used or too old');

  const late = await beginSignIn(api, 'cal');
  await clock.advance(HOUR_MS / 4);
  expect((await visit(late)).status).toBe(400);

  issuer.consents = false;
  const refused = (await beginSignIn(api, 'cal')).replace('access_denied', '<b>no</b>');
  expect(await (await visit(refused)).text()).toContain('&lt;b&gt;no&lt;/b&gt;');
  expect(await view()).toMatchObject({ isSigningIn: false });
  expect(await agent.say(LIST)).toBe(DONE);
});

test('agents share a login by name, and only admins manage it', async () => {
  const { mcp, agent, api, view } = await protectedAgent();
  await agent.write({
    'agents/twin.book': `Twin\nUSE MCP ${mcp.url} name=cal`,
    'agents/other.book': `Other\nUSE MCP ${mcp.url} name=home`,
  });
  await signIn(api);

  expect((await api.ask(await api.newChat('twin'), LIST)).text).toBe(DONE);
  expect(await serverNamed(api, 'home')).toMatchObject({ signedInAt: null });

  const member = await addPerson(api, 'dana');
  expect(await member.call('GET', 'mcp-servers')).toMatchObject({ status: 403 });
  expect(await member.call('POST', `mcp-servers/${(await view()).id}/login`)).toMatchObject({ status: 403 });
});

test('an issuer that registers no clients is explained', async () => {
  const { issuer, api, view } = await protectedAgent();
  issuer.registers = false;

  const { body } = await api.call('POST', `mcp-servers/${(await view()).id}/login`);
  expect(body.error.message).toMatch(
    /redirect address http\S+\/api\/v1\/mcp-servers\/callback and give client-id=/,
  );
});

test('a server that claims to be another issuer is not signed in to', async () => {
  const { mcp, issuer, api, view } = await protectedAgent();
  const metadata = await (await fetch(`${issuer.url}/.well-known/oauth-authorization-server`)).json();
  mcp.intercept = ({ url }, response) => {
    if (url === '/.well-known/oauth-authorization-server') sendJson(response, 200, metadata);
    else sendJson(response, url === '/mcp' ? 401 : 404, {});
    return true;
  };

  const { body } = await api.call('POST', `mcp-servers/${(await view()).id}/login`);
  expect(body.error).toMatchObject({ code: 'mcp_sign_in_failed', message: expect.stringMatching(/issuer/i) });
});

async function runConnect(dir: string, ...args: string[]) {
  const cli = spawnCli(['connect', ...args], { dir });
  await expect.poll(() => cli.output.stdout + cli.output.stderr).toContain('paste the address');
  return { ...cli, back: await consent(/^http\S+/m.exec(cli.output.stdout)?.[0] ?? '') };
}

test('"retinue connect" signs in with no server running, and the agent then has the tools', async () => {
  const { mcp } = await protectedMcp();
  const dir = scratch({ 'agents/helper.book': `Helper\nUSE MCP ${mcp.url} name=github` });

  const { back, ended } = await runConnect(dir, 'github');
  await visit(back);
  expect(await ended).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/3 tools.*github_delete_event +destructive/s),
  });

  const { api } = await testServer({ dir, script: obeying });
  expect((await api.ask(await api.newChat(), 'call github_list_events')).text).toBe(DONE);
});

test('"retinue connect" takes a pasted address, and ends at a refusal', async () => {
  const { issuer, agent } = await protectedAgent();

  const first = await runConnect(agent.dir, 'cal');
  first.child.stdin.write(`nonsense\n${first.back}\n`);
  expect(await first.ended).toMatchObject({ code: 0, stderr: expect.stringContaining('not the address') });

  issuer.consents = false;
  const second = await runConnect(agent.dir, 'cal', '--again');
  await visit(second.back);
  expect(await second.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('was refused') });
});

test('"retinue connect" with no terminal serves both a channel and a server of the same name', async () => {
  const { mcp } = await protectedMcp();
  const dir = scratch({ 'agents/helper.book': `Helper\nUSE MCP ${mcp.url} name=slack` });

  const cli = spawnCli(['connect', 'slack'], { dir });
  await expect.poll(() => cli.output.stdout).toContain('paste the address');
  expect(cli.output.stdout).toContain('CHANNEL slack');
});
