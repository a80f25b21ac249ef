import { expect, test } from 'vitest';
import { saveToolCall } from '../../../src/core/chats/tool-calls.ts';
import { cue } from '../../support/cue.ts';
import { callTool, type ModelAnswer } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';

test('a turn of 693 file reads fits in a page of messages and in its event, and an export has them whole', async () => {
  const answer = cue<ModelAnswer>();
  const { api, core, model } = await testServer({ script: () => answer.promise });
  const chatId = await api.newChat();
  const id = await api.send(chatId, 'Read everything.');
  await model.request(0);

  const result = 'A line of the file.\n'.repeat(2250);
  await core.db.write(async (tx) => {
    for (let at = 0; at < 693; at++) {
      const call = {
        id: String(at),
        name: 'read_file',
        state: 'done',
        arguments: { path: `${at}.txt` },
        result,
      };
      await saveToolCall(tx, { id, chatId, fence: 1 }, call);
    }
  });
  const newest = async () => {
    const page = await (await api.fetch(`/api/v1/chats/${chatId}/messages?order=newest`)).text();
    expect(page.length).toBeLessThan(2 * 2 ** 20);
    return JSON.parse(page).items[0];
  };
  expect((await newest()).turn.toolCalls).toHaveLength(693);

  const stream = await api.follow(`chats/${chatId}/events`);
  model.script = () => 'Done.';
  answer.give(callTool('list_files', {}));
  await expect.poll(() => stream.of('message')).toHaveLength(1);

  const { toolCalls } = await newest();
  expect(toolCalls[692]).toMatchObject({
    arguments: { path: '692.txt' },
    result: expect.stringMatching(/^A line.*…$/s),
  });
  expect(stream.of('message')[0].toolCalls).toEqual(toolCalls);
  expect((await api.get(`chats/${chatId}/export?format=json`)).messages[1].toolCalls[692].result).toBe(
    result,
  );
});
