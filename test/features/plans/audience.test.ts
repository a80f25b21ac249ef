import { expect, test } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../../src/base/clock.ts';
import { agentProgram } from '../../harness/acp/scripted.ts';
import type { Api } from '../../support/api.ts';
import { cue, saying, typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { obeying, order } from '../../support/obey.ts';
import { addPerson } from '../../support/people.ts';
import type { Setup } from '../../support/server.ts';
import { mockServices } from '../../support/services.ts';
import { nudge, OUTAGE } from '../../support/unattended.ts';
import { helperWith, planRig } from './rig.ts';

const inboxOf = async (api: Api) => (await api.get('inbox')).items;

/** Dana, a member, has asked to be reminded each hour. */
async function reminder(setup: Setup = {}) {
  const rig = await planRig({ script: obeying, ...setup });
  const [dana, eli] = [await addPerson(rig.api, 'dana'), await addPerson(rig.api, 'eli')];
  const chat = await dana.newChat();
  await dana.ask(chat, order('plan_set', { message: 'Call the dentist.', intervalMs: HOUR_MS }));
  await dana.post(`chats/${chat}/read`);

  const [{ id }] = (await dana.get('plans')).items;
  return { ...rig, dana, eli, chat, id };
}

describeOnBoth("A member's reminder", (newDatabase) => {
  test('comes unread to the chat where she asked, is recorded in the goal chat, and reaches nobody else', async () => {
    const services = await mockServices();
    const files = helperWith(`NOTIFY ${services.urlOf('webhook')}`);
    const { api, clock, model, dana, eli, chat, id, recorded, goalChat } = await reminder({
      files,
      database: await newDatabase(),
    });

    clock.advance(HOUR_MS);
    await recorded(id, 'answered');
    expect(await inboxOf(dana)).toMatchObject([
      { kind: 'report', chat: { id: chat }, text: 'Heard: Call the dentist.' },
    ]);
    expect(await api.texts(await goalChat(), 'agent')).toEqual(['Heard: Call the dentist.']);
    expect([await inboxOf(api), await inboxOf(eli)]).toEqual([[], []]);

    await dana.ask(chat, 'Done, thanks.');
    expect(model.requests.at(-1)?.body.messages.slice(-3, -1)).toMatchObject([
      { role: 'user', content: expect.stringMatching(/plan of yours.*Call the dentist\./s) },
      { role: 'assistant', content: 'Heard: Call the dentist.' },
    ]);

    // Notifications keep their order, so hers would have come first.
    await nudge(api);
    expect(await services.json(1)).toMatchObject([{ data: { text: expect.stringContaining('webhook') } }]);
  });

  test('gets a new chat if hers is deleted, and ends when she is removed', async () => {
    const { api, clock, dana, chat, id, plan, recorded } = await reminder({ database: await newDatabase() });
    await dana.ok('DELETE', `chats/${chat}`);

    for (const record of [['answered'], ['answered', 'answered']]) {
      clock.advance(HOUR_MS);
      await recorded(id, ...record);
    }
    expect(await inboxOf(dana)).toMatchObject([{ count: 2, chat: { title: 'Call the dentist.' } }]);

    await api.ok('DELETE', 'users/dana');
    expect(await plan(id)).toMatchObject({ state: 'cancelled' });
  });
});

test('one that a private teammate set goes on in a new chat with the agent that she asked, if hers is deleted', async () => {
  const files = { ...helperWith('TEAM {Clerk}'), 'agents/clerk.book': 'Clerk\n\nMETA VISIBILITY PRIVATE\n' };
  const { api, clock, recorded } = await planRig({ script: obeying, files });
  const dana = await addPerson(api, 'dana');
  const chat = await dana.newChat('helper');
  const { agentId } = await dana.get(`chats/${chat}`);
  const message = order('plan_set', { message: 'Call the dentist.', intervalMs: HOUR_MS });
  await dana.ask(chat, order('team_chat_clerk', { message }));
  const [{ id }] = (await api.get('agents/clerk/plans')).items;
  await dana.ok('DELETE', `chats/${chat}`);

  for (const record of [['answered'], ['answered', 'answered']]) {
    clock.advance(HOUR_MS);
    await recorded(id, ...record);
  }
  const [item] = await inboxOf(dana);
  expect(item).toMatchObject({ count: 2, text: 'Heard: Call the dentist.' });
  expect(await dana.get(`chats/${item.chat.id}`)).toMatchObject({ agentId });
});

test('a reminder that fails says so in her chat, and one for an agent that she may no longer use is skipped', async () => {
  const { server, clock, model, dana, chat, id, recorded } = await reminder({ maxAttempts: 1 });
  model.script = () => OUTAGE;
  clock.advance(HOUR_MS);
  const [slot] = await recorded(id, 'failed');
  expect(await inboxOf(dana)).toMatchObject([{ kind: 'failure', chat: { id: chat } }]);
  expect(await dana.turn(slot?.turnId ?? '')).toMatchObject({ replyChatId: chat });

  await server.write(helperWith('PEOPLE eli'));
  clock.advance(HOUR_MS);
  expect((await recorded(id, 'failed', 'skipped'))[1]?.reason).toContain('dana may no longer');
});

test("members see, pause and cancel their own plans and nobody else's, in the app and through the agent", async () => {
  const { api, model, dana, eli, chat, id, set } = await reminder();
  const admins = await set({ message: 'Audit.', intervalMs: HOUR_MS });
  const elis = await eli.newChat();

  expect((await eli.get('plans')).items).toEqual([]);
  expect((await eli.ask(elis, order('plan_list'))).text).toBe('{"plans":[]}');
  for (const other of [id, admins.id]) {
    expect((await eli.ask(elis, order('plan_cancel', { id: other }))).text).toContain('no plan');
    expect((await eli.call('POST', `plans/${other}/pause`)).status).toBe(404);
  }
  expect((await api.ask(await api.newChat(), order('plan_list'))).text).not.toContain('dentist');
  expect(JSON.stringify(model.requests.slice(2))).not.toContain('dentist');

  expect(await dana.post(`plans/${id}/pause`)).toMatchObject({ state: 'paused' });
  await dana.ask(chat, order('plan_cancel', { id }));
  expect((await api.get('plans')).items).toMatchObject([{ id: admins.id }]);
});

describeOnBoth("An agent's plans", (newDatabase) => {
  test('run side by side, stream side by side, and keep no person waiting in the goal chat', async () => {
    const rest = cue();
    const { api, clock, model, set, recorded, goalChat } = await planRig({ database: await newDatabase() });
    model.script = (request) =>
      typed(request) === 'Long.' ? saying(request, 'Still ', rest.promise) : 'Now.';
    const long = await set({ message: 'Long.', intervalMs: HOUR_MS });
    const short = await set({ startsAt: '2027-01-04T09:01Z' });
    const stream = await api.follow(`chats/${await goalChat()}/events`);

    clock.advance(HOUR_MS);
    await expect.poll(() => stream.of('delta')).toHaveLength(1);
    clock.advance(MINUTE_MS);
    await recorded(short.id, 'answered');
    await api.ask(await goalChat(), 'Hello');
    await api.post(`chats/${await goalChat()}/read`);
    expect(await inboxOf(api)).toEqual([]);

    rest.give('here.');
    await recorded(long.id, 'answered');
    expect(await inboxOf(api)).toMatchObject([{ count: 1, text: 'Still here.' }]);
    await expect
      .poll(() => stream.of('delta').map(({ text }) => text))
      .toEqual(['Still ', 'Now.', 'Now.', 'here.']);
  });

  test('each see their own last five reports, so their cost is flat with age', async () => {
    const { api, clock, model, set, recorded } = await planRig({
      database: await newDatabase(),
      script: () => 'A report. '.repeat(150),
    });
    await api.ended(
      (await api.post(`plans/${(await set({ message: 'Other.', startsAt: '2028-01-01' })).id}/run`)).turnId,
    );
    const { id } = await set({ intervalMs: HOUR_MS });

    for (let runs = 1; runs <= 8; runs++) {
      clock.advance(HOUR_MS);
      await recorded(id, ...Array(runs).fill('answered'));
    }
    const histories = model.requests.slice(1).map(({ body }) => body.messages.slice(1, -1));
    expect(histories.map(({ length }) => length / 2)).toEqual([0, 1, 2, 3, 4, 5, 5, 5]);
    expect(JSON.stringify(histories)).not.toContain('Other.');
  });
});

test("a webhook's deliveries get the same bounded history", async () => {
  const { api, model } = await planRig();
  const { url } = await api.post('agents/helper/hooks', { label: 'forge' });
  for (let count = 0; count < 8; count++) {
    await api.ended(JSON.parse(await (await fetch(url, { method: 'POST', body: 'Event.' })).text()).turnId);
  }
  expect(model.requests.at(-1)?.body.messages).toHaveLength(1 + 2 * 5 + 1);
});

test('a harness that keeps its own conversation begins a new one at each wake-up', async () => {
  // It would die of being asked to continue one.
  const program = agentProgram({ 'session/load': [[{ exit: true }]] });
  const { clock, set, recorded, api } = await planRig({
    files: helperWith(`HARNESS acp node ${program.join(' ')}`),
  });
  const { id } = await set({ intervalMs: HOUR_MS });

  for (const record of [['answered'], ['answered', 'answered']]) {
    clock.advance(HOUR_MS);
    await recorded(id, ...record);
  }
  expect((await api.get('turns')).items).toMatchObject([{ attempt: 1 }, { attempt: 1 }]);
});

test("USING gives one plan its own model and history, and one that cannot be had fails that plan's turn alone", async () => {
  const { api, clock, model, plans, recorded } = await planRig({
    files: helperWith('SCHEDULE every hour\nUSING model=small history=none\nLook.'),
  });
  const [plan] = await plans();
  expect(plan).toMatchObject({ model: 'small', history: 'none', message: 'Look.' });

  for (const record of [['answered'], ['answered', 'answered']]) {
    clock.advance(HOUR_MS);
    await recorded(plan.id, ...record);
  }
  expect(model.requests.at(-1)?.body).toMatchObject({ model: 'small', messages: [{}, {}] });

  const other = await api.post('agents/helper/plans', {
    message: 'Think.',
    startsAt: '2028-01-01',
    model: 'anthropic/big',
  });
  const { error } = await api.ended((await api.post(`plans/${other.id}/run`)).turnId);
  expect(error.message).toContain('ANTHROPIC_API_KEY');
  await api.ask(await api.newChat(), 'Hello');
  expect(model.requests.at(-1)?.body.model).toBe('mock');
});
