import { expect, test } from 'vitest';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { addPerson } from '../../support/people.ts';
import { HELPER, testServer } from '../../support/server.ts';

const REFUSED = { status: 400, body: { error: { message: 'No such thing' } } };
const VAULT = 'Vault\n\nGOAL Keep.\nMETA VISIBILITY PRIVATE\n';

describeOnBoth('the overview and the inbox', (newDatabase) => {
  test('say what each agent does and when it wakes, to a member only of their own chats', async () => {
    const { api } = await testServer({
      database: await newDatabase(),
      files: { 'agents/helper.book': 'Helper\n\nPERMISSIONS ask\n', 'agents/vault.book': VAULT },
      script: () => callTool('write_file', { path: 'a.txt', content: 'a' }),
    });
    const dana = await addPerson(api, 'dana');
    const { dueAt } = await api.post('agents/helper/plans', { message: 'Look', intervalMs: 3_600_000 });
    const chatId = await api.newChat();
    await api.until(await api.send(chatId, 'Write'), { waitingFor: { kind: 'approval' } });
    await api.send(chatId, 'Again');

    const idle = { running: 0, queued: 0, awaitingApproval: 0, lastActiveAt: null, nextWakeUpAt: null };
    expect((await api.get('overview')).items).toMatchObject([
      { running: 1, queued: 1, awaitingApproval: 1, lastActiveAt: expect.any(String), nextWakeUpAt: dueAt },
      idle,
    ]);
    expect((await dana.get('overview')).items).toMatchObject([idle]);
  });

  test('list reports until they are read, and no quiet wake-up', async () => {
    const { api, model } = await testServer({
      database: await newDatabase(),
      script: () => 'NOTHING_TO_REPORT',
    });
    const plan = await api.post('agents/helper/plans', { message: 'Look', intervalMs: 3_600_000 });
    const wake = async () => api.ended((await api.post(`plans/${plan.id}/run`)).turnId);

    const { chatId } = await wake();
    expect((await api.get('inbox')).items).toEqual([]);

    for (const text of ['One thing', 'Another']) {
      model.script = () => text;
      await wake();
    }
    expect((await api.get('inbox')).items).toMatchObject([
      { kind: 'report', count: 2, text: 'Another', chat: { id: chatId } },
    ]);
    expect((await (await addPerson(api, 'dana')).get('inbox')).items).toEqual([]);

    await api.post(`chats/${chatId}/read`);
    expect((await api.get('inbox')).items).toEqual([]);
  });

  test('keep a failure for its owner, even if they last looked while the turn was open', async () => {
    const { api } = await testServer({
      database: await newDatabase(),
      script: () => REFUSED,
      maxAttempts: 1,
    });
    const dana = await addPerson(api, 'dana');
    const chatId = await dana.newChat();

    await api.post('pause');
    const turnId = await dana.send(chatId, 'Try');
    await dana.post(`chats/${chatId}/read`);
    await api.post('resume');
    await dana.until(turnId, { state: 'failed' });
    await api.post(`chats/${chatId}/read`);

    expect((await dana.get('inbox')).items).toMatchObject([
      { kind: 'failure', count: 1, text: expect.stringContaining('No such thing') },
    ]);
    await dana.post(`chats/${chatId}/read`);
    expect((await dana.get('inbox')).items).toEqual([]);
  });

  test('one stream carries several chats, each from its own event', async () => {
    const { api } = await testServer({ database: await newDatabase() });
    const [first, second] = [await api.newChat(), await api.newChat()];
    await api.ask(first, 'Before');
    await api.ask(second, 'Before');
    const { lastEventId } = await api.get(`chats/${second}/messages`);

    const stream = await api.follow(`events?chats=${first}:0,${second}:${lastEventId}`);
    await api.ask(second, 'After');

    const textsOf = (id: string) =>
      stream
        .of('chat')
        .flatMap(({ chatId, type, data }) => (chatId === id && type === 'message' ? data.text : []));
    await expect
      .poll(() => [textsOf(first), textsOf(second)])
      .toEqual([
        ['Before', 'OK'],
        ['After', 'OK'],
      ]);
    expect(stream.of('changed').flat()).toContain('turns');
  });
});

test('the stream tells a member nothing of other people’s chats or of private agents', async () => {
  const server = await testServer({ files: { ...HELPER, 'agents/vault.book': VAULT } });
  const { api } = server;
  const dana = await addPerson(api, 'dana');
  const chatId = await api.newChat();
  const stream = await dana.follow(`events?chats=${chatId}:0,unknown:0`);

  await api.ask(chatId, 'Secret');
  await server.write({ 'agents/vault.book': `${VAULT}RULE Hush.\n` });
  await api.post('pause');
  await expect.poll(() => stream.of('changed')).toEqual([['server']]);
  expect(stream.of('chat')).toEqual(
    [chatId, 'unknown'].map((id) => ({ chatId: id, id: 0, type: 'reset', data: {} })),
  );

  await server.write({ 'agents/helper.book': 'Helper\n\nGOAL Help more.\n' });
  await dana.send(await dana.newChat(), 'Mine');
  await expect.poll(() => stream.of('changed').flat()).toEqual(expect.arrayContaining(['agents', 'turns']));
});
