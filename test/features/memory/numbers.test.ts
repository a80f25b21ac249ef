import { expect, test } from 'vitest';
import { readMemory } from '../../../src/features/memory/entries.ts';
import { typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';

describeOnBoth('memory', (newDatabase) => {
  test('a chat that forgets an entry which is gone already does not forget a later one', async () => {
    const server = await testServer({
      database: await newDatabase(),
      script: (request) => request.toolResults[0] ?? callTool('memory_write', JSON.parse(typed(request))),
    });
    const { api } = server;
    const change = async (input: object) => (await api.ask(await api.newChat(), JSON.stringify(input))).text;

    await change({ text: 'Likes tea' });
    await change({ forget: [1] });
    await server.restart();
    expect(await change({ text: 'Likes coffee' })).toBe('Saved as entry 2.');

    await change({ forget: [1] });
    const { db, agents } = server.core;
    expect(await readMemory(db, agents.require('helper'))).toMatchObject([
      { number: 2, text: 'Likes coffee' },
    ]);
  });
});
