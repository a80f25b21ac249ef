import { expect, test } from 'vitest';
import { PIXEL } from '../../harness/rig.ts';
import { serverOn } from '../../harness/server-on.ts';
import { claude, codex } from '../../harness/subjects.ts';
import type { Api } from '../../support/api.ts';
import { cue, never, typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool, type ModelAnswer } from '../../support/model.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { addPerson } from '../../support/people.ts';
import { testServer } from '../../support/server.ts';

const LOOK = callTool('list_files', {});

const steer = async (api: Api, chat: string, text: string, files: string[] = []): Promise<string> =>
  (await api.post(`chats/${chat}/messages`, { text, files, steer: true })).turnId;

/** A turn whose model has been called, and gives each answer on cue. */
async function working(setup = {}) {
  const answers = Array.from({ length: 3 }, () => cue<ModelAnswer>());
  let calls = 0;
  const server = await testServer({
    ...setup,
    script: (request) => answers[calls++]?.promise ?? `About ${typed(request)}`,
  });
  const chat = await server.api.newChat();
  const first = await server.api.send(chat, 'Edit a.txt');
  await server.model.request(0);

  const give = (index: number, answer: ModelAnswer | Promise<never>) => answers[index]?.give(answer as never);
  return { server, api: server.api, model: server.model, chat, first, give };
}

describeOnBoth('A steering message', (newDatabase) => {
  test('reaches the next step, shares the reply, and passes a message that was only queued', async () => {
    const { api, model, chat, first, give } = await working({ database: await newDatabase() });
    const queued = await api.send(chat, 'Then lunch');
    const second = await steer(api, chat, 'No, b.txt');
    const third = await steer(api, chat, 'And be brief');
    expect(await api.turn(second)).toMatchObject({ state: 'queued', steers: true, seenBy: null });

    give(0, LOOK);
    const { body } = await model.request(1);
    expect(body.messages.slice(-3)).toMatchObject([
      { role: 'tool' },
      { role: 'assistant' },
      { role: 'user', content: 'No, b.txt\n\nAnd be brief' },
    ]);
    await api.until(second, { state: 'queued', seenBy: first });

    give(1, 'Edited b.txt');
    give(2, 'Soup');
    await api.until(queued, { state: 'answered' });
    for (const id of [second, third]) {
      expect(await api.turn(id)).toMatchObject({ state: 'answered', seenBy: first, usage: null });
    }
    expect(await api.texts(chat, 'agent')).toEqual(['Edited b.txt', 'Soup']);
    expect((await model.request(2)).body.messages.slice(1, -1)).toEqual([
      { role: 'user', content: 'Edit a.txt\n\nNo, b.txt\n\nAnd be brief' },
      { role: 'assistant', content: 'Edited b.txt' },
    ]);
  });

  test('that was seen by an attempt which is cut off is given to the next, and answered once', async () => {
    const { server, api, model, chat, first, give } = await working({ database: await newDatabase() });
    const second = await steer(api, chat, 'No, b.txt');
    give(0, LOOK);
    give(1, never());
    await api.until(second, { seenBy: first });

    await server.restart();
    expect((await model.request(2)).prompt).toBe('No, b.txt');
    give(2, 'Edited b.txt');
    await api.until(second, { state: 'answered', seenBy: first });
    expect(await api.texts(chat, 'agent')).toEqual(['Edited b.txt']);
  });
});

test('a steering message that comes too late, or whose turn is stopped, is the next turn', async () => {
  const { api, chat, give } = await working();
  const late = await steer(api, chat, 'No, b.txt');
  give(0, 'Edited a.txt');
  await api.until(late, { state: 'running', seenBy: null });

  const orphan = await steer(api, chat, 'Or c.txt');
  give(1, LOOK);
  await api.until(orphan, { seenBy: late });
  await api.post(`turns/${late}/cancel`);

  await api.until(orphan, { state: 'answered', seenBy: null });
  expect(await api.texts(chat, 'agent')).toEqual(['Edited a.txt', 'About Or c.txt']);
});

test("nobody steers another person's turn, and a very long message steers none", async () => {
  const { api, model, chat, give } = await working();
  const other = await addPerson(api, 'robin', 'admin');
  const theirs = await steer(other, chat, 'Delete it');
  await steer(api, chat, 'word '.repeat(4000));

  give(0, LOOK);
  expect(typed(await model.request(1))).toBe('Edit a.txt');
  give(1, 'Edited');
  await api.until(theirs, { state: 'running', seenBy: null });
});

for (const subject of [claude, codex]) {
  describeWith(`Steering ${subject.name}`, testBinary(subject.program), () => {
    test('gives the message and its image to the next step, and answers a late one once', async () => {
      const files = { 'agents/helper.book': 'Helper\n\nPERMISSIONS full\n' };
      const { api, model } = await serverOn(subject, { files });
      const chat = await api.newChat();
      const upload = { method: 'POST', body: Buffer.from(PIXEL, 'base64') };
      const image = await (await api.fetch(`/api/v1/chats/${chat}/attachments?name=b.png`, upload)).json();

      let second = '';
      model.will(async ({ body }) => {
        second ||= await steer(api, chat, '/clear No, the other file', [image.id]);
        return body.includes('the other file')
          ? 'Edited the other.'
          : subject.shell('echo step-$((100 + 1))');
      });

      const first = await api.send(chat, 'Edit the file');
      await api.until(first, { state: 'answered' });
      expect(await api.turn(second)).toMatchObject({ state: 'answered', seenBy: first });
      expect(model.heard).toMatch(/step-101.*\/clear No, the other file/);
      expect(model.heard).toMatch(/"type":"(input_)?image"/);

      let late = '';
      const calls = model.requests.length;
      model.will(async () => {
        late = await steer(api, chat, 'One more thing');
        return 'Yes.';
      }, 'And that.');

      await api.ask(chat, 'Is it done?');
      await api.until(late, { state: 'answered' });
      expect(model.requests).toHaveLength(calls + 2);
      expect(model.heard.match(/No, the other file/g)).toHaveLength(1);
      expect(model.heard).toContain('One more thing');
      expect((await api.texts(chat, 'agent')).join('\n\n')).toBe('Edited the other.\n\nYes.\n\nAnd that.');
    });
  });
}
