import { expect, test } from 'vitest';
import { describeOnBoth } from '../support/databases.ts';
import { callTool } from '../support/model.ts';
import { testServer } from '../support/server.ts';

describeOnBoth('A turn', (newDatabase) => {
  test('is answered, with its tool calls and usage', async () => {
    const { api } = await testServer({
      database: await newDatabase(),
      script: ({ toolResults }) => toolResults[0] ?? callTool('memory_write', { text: 'Likes tea' }),
    });
    const chat = await api.newChat();
    const reply = await api.ask(chat, 'I like tea');

    expect(reply).toMatchObject({
      text: 'Saved as entry 1.',
      toolCalls: [{ name: 'memory_write', state: 'done', arguments: { text: 'Likes tea' } }],
    });
    expect(await api.turn(reply.turnId)).toMatchObject({
      attempts: 1,
      waitingFor: null,
      harness: 'api',
      usage: { inputTokens: 20, outputTokens: 10, costUsd: null },
    });
  });
});
