import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pair } from '../../../src/features/channels/pairings.ts';
import { Api } from '../../support/api.ts';
import { callTool } from '../../support/model.ts';
import { addPerson } from '../../support/people.ts';
import { scratch } from '../../support/scratch.ts';
import { HELPER, testServer } from '../../support/server.ts';
import { branch, checkoutIn, newRepository } from '../projects/rig.ts';

// These walk /openapi.json, so a new route is covered from the day that it is added.

/** All that answers without a credential. */
const OPEN = ['GET /ok', 'GET /api/health', 'GET /sign-in'];

/** Its address is its credential, so a wrong one does not exist. */
const WEBHOOK = 'POST /hooks/{token}';

/** Whatever these say of themselves, they are for admins. */
const FOR_ADMINS =
  /\/(books|versions|workspace|logs|limits|users|sign-in-links|spend|grants|holds|doctor|activity|pause|resume|hooks|notifications)(\/|$)/;

/** A member may do these to a plan of their own. */
const OF_OWN_PLAN = /\/plans\/\{id\}\/(pause|resume)$/;

interface Schema {
  type?: string;
  pattern?: string;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
}

interface Operation {
  description?: string;
  parameters: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: Record<string, { schema: Schema }> };
}

async function routesOf(api: Api) {
  const paths: Record<string, Record<string, Operation>> = (await api.get('/openapi.json')).paths;
  const routes = Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([verb, operation]) => {
      const method = verb.toUpperCase();
      const isForAdmins = operation.description === 'For admins only.';
      return { method, path, name: `${method} ${path}`, isForAdmins, ...operation };
    }),
  );
  expect(routes.length).toBeGreaterThan(50);
  return routes;
}
type Described = Awaited<ReturnType<typeof routesOf>>[number];

/** The least that passes validation, so that a refusal is for who asks and not for how. */
function sampleOf(schema: Schema): unknown {
  if (schema.pattern?.includes('{40}')) return 'a'.repeat(40);
  if (schema.enum) return schema.enum[0];
  if (schema.type === 'object') {
    return Object.fromEntries(
      (schema.required ?? []).map((name) => [name, sampleOf(schema.properties?.[name] ?? {})]),
    );
  }
  return { integer: 1, number: 1, boolean: true, array: [] }[schema.type ?? ''] ?? 'confidential';
}

/** `values` are by the segment before a path parameter, such as `chats`, or by a query parameter, such as `?q`. */
function request(api: Api, route: Described, values: Record<string, string> = {}) {
  const path = route.path.replace(/(\w+)\/\{\w+\}/g, (_, noun) => `${noun}/${values[noun] ?? 'x'}`);
  const query = route.parameters
    .filter((parameter) => parameter.in === 'query' && (parameter.required || `?${parameter.name}` in values))
    .map(({ name, schema }): [string, string] => [name, values[`?${name}`] ?? String(sampleOf(schema))]);
  const schema = route.requestBody?.content['application/json']?.schema;

  return api.fetch(`${path}?${new URLSearchParams(query)}`, {
    method: route.method,
    body: schema && JSON.stringify(sampleOf(schema)),
  });
}

async function statusesOf(api: Api, routes: Described[], values?: Record<string, string>) {
  const statuses: Record<string, number> = {};
  for (const route of routes) {
    const response = await request(api, route, values);
    await response.body?.cancel();
    statuses[route.name] = response.status;
  }
  return statuses;
}

const all = (routes: Described[], status: unknown) =>
  Object.fromEntries(routes.map(({ name }) => [name, status]));

async function twoMembers() {
  const server = await testServer({
    files: {
      'agents/helper.book': `Helper\n\nGOAL Help.\nUSE PROJECT ${newRepository({ README: '' }, join(scratch({ 'app/README': '' }), 'app'))}\n`,
      'agents/vault.book': 'Strongroom\n\nGOAL Keep.\nMETA VISIBILITY PRIVATE\n',
    },
  });
  const [dana, eli] = [await addPerson(server.api, 'dana'), await addPerson(server.api, 'eli')];
  const workspace = `${server.workspace()}@${(await dana.get('me')).id}`;
  server.model.script = ({ toolResults, body }) => {
    if (toolResults[0]) return 'confidential answer';
    if (server.model.requests.length === 1)
      branch('confidential', { 'a.txt': 'confidential' })(
        join(workspace, checkoutIn(JSON.stringify(body.messages))),
      );
    const plan = callTool('plan_set', { message: 'confidential plan', cronExpression: '0 9 1 1 *' });
    return { tools: [...plan.tools, ...callTool('ask_person', { question: 'confidential doubt' }).tools] };
  };

  const chatId = (await dana.post('agents/helper/chats', { title: 'confidential title' })).id;
  const { turnId } = await dana.ask(chatId, 'confidential question');
  const keyId = (await dana.get('keys')).items[0].id;
  const planId = (await dana.get('plans')).items[0].id;
  const upload = await dana.fetch(`/api/v1/chats/${chatId}/attachments?name=a.txt`, {
    method: 'POST',
    body: 'confidential file',
  });
  const fileId = JSON.parse(await upload.text()).id;
  const changeId = (await dana.get('changes')).items[0].id;
  const questionId = (await dana.get('questions')).items[0].id;
  const vaultId = (await server.api.get('agents/strongroom')).id;

  const routes = (await routesOf(server.api)).filter(({ isForAdmins }) => !isForAdmins);
  return { server, dana, eli, planId, fileId, changeId, questionId, chatId, turnId, keyId, vaultId, routes };
}

test('every route but health and the sign-in page refuses a request with no credential or a wrong one', async () => {
  const { api } = await testServer();
  const routes = (await routesOf(api)).filter(({ name }) => !OPEN.includes(name));

  for (const key of ['', 'rtn_wrong']) {
    expect(await statusesOf(new Api(api.url, key), routes)).toEqual({ ...all(routes, 401), [WEBHOOK]: 404 });
  }
});

test('a member is refused every route that is for admins', async () => {
  const { api } = await testServer();
  const routes = (await routesOf(api)).filter(
    ({ isForAdmins, path }) =>
      isForAdmins || (path.startsWith('/api/v1/') && FOR_ADMINS.test(path) && !OF_OWN_PLAN.test(path)),
  );

  expect(await statusesOf(await addPerson(api, 'dana'), routes, { agents: 'helper' })).toEqual(
    all(routes, 403),
  );
});

test("to a member, another's chats, turns and keys and a private agent do not exist", async () => {
  const { server, dana, eli, planId, fileId, changeId, questionId, chatId, turnId, keyId, vaultId, routes } =
    await twoMembers();
  const user = await dana.get('me');
  const { id: pairingId } = await server.core.db.write((tx) =>
    pair(tx, 'telegram', { id: '1', name: 'Dana' }, user),
  );
  const named = routes.filter(({ name }) => name.includes('{') && name !== WEBHOOK);

  for (const agents of ['strongroom', vaultId]) {
    const values = {
      agents,
      models: agents,
      chats: chatId,
      turns: turnId,
      keys: keyId,
      plans: planId,
      files: fileId,
      changes: changeId,
      pairings: pairingId,
      questions: questionId,
    };
    // A route for some other kind of thing needs a real one above, or its 404 would prove nothing.
    expect(named.filter(({ path }) => !((path.match(/(\w+)\/\{/)?.[1] ?? '') in values))).toEqual([]);
    expect(await statusesOf(eli, named, values)).toEqual(all(named, 404));
  }
  expect(await dana.texts(chatId, 'user')).toEqual(['confidential question']);
});

test("no list, search or stream shows a member anything of another's, or of a private agent", async () => {
  const { server, dana, eli, chatId, turnId, keyId, vaultId, routes } = await twoMembers();
  const readable = routes.filter(
    ({ method, path, name }) => method === 'GET' && path !== '/openapi.json' && !OPEN.includes(name),
  );

  // A refusal repeats the name of a document that was asked for.
  const named = { agents: 'helper', chats: chatId, turns: turnId, '?name': 'a.txt' };
  const readAll = async (api: Api, values: Record<string, string>) => {
    const answers: Promise<string>[] = [];
    for (const route of readable) {
      answers.push((await request(api, route, values)).text().then((text) => `${route.name} ${text}`));
    }
    return (secrets: string[]) =>
      Promise.all(answers).then((texts) =>
        texts.filter((text) => new RegExp(secrets.join('|'), 'i').test(text)),
      );
  };
  const pointed = {
    ...named,
    '?chats': `${chatId}:0`,
    '?chat': chatId,
    '?agent': 'helper',
    '?q': 'confidential',
  };
  const [elisPlain, elisPointed] = [await readAll(eli, named), await readAll(eli, pointed)];
  const danas = await readAll(dana, pointed);

  // The streams are open through this, and end with the keys that opened them.
  await dana.ask(chatId, 'confidential again');
  await server.api.ask(await server.api.newChat('strongroom'), 'confidential too');
  for (const name of ['eli', 'dana']) await server.api.ok('DELETE', `users/${name}`);

  const secrets = ['confidential', 'strongroom', turnId, keyId, vaultId];
  expect(await elisPlain([...secrets, chatId])).toEqual([]);
  // A stream repeats the id that it was asked for, to say that there is no such chat.
  expect(await elisPointed(secrets)).toEqual([]);

  // The same requests do find it for its owner.
  expect((await danas(['confidential'])).map((answer) => answer.split(' ')[1])).toEqual(
    expect.arrayContaining(['/api/v1/events', '/api/v1/search', '/api/v1/chats/{id}/messages']),
  );
});

test("a member loses an agent's chats when it turns private", async () => {
  const { server, dana, chatId } = await twoMembers();
  await server.write({ 'agents/helper.book': 'Helper\n\nMETA VISIBILITY PRIVATE\n' });

  expect((await dana.call('GET', `chats/${chatId}/messages`)).status).toBe(404);
  expect((await dana.get('turns')).items).toEqual([]);
});

test('a stream that was already open tells a member nothing while its agent is private', async () => {
  const { server, dana, chatId } = await twoMembers();
  const [hers, admins] = [
    await dana.follow(`chats/${chatId}/events`),
    await server.api.follow(`chats/${chatId}/events`),
  ];
  const texts = () => JSON.stringify(hers.events);

  await server.write({ 'agents/helper.book': 'Helper\n\nMETA VISIBILITY PRIVATE\n' });
  await server.api.ask(chatId, 'said in private');
  await expect.poll(() => admins.of('turn').at(-1)?.state).toBe('answered');

  await server.write(HELPER);
  await dana.ask(chatId, 'said in the open');
  await expect.poll(texts).toContain('said in the open');
  expect(texts()).not.toContain('said in private');
});
