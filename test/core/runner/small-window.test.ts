import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { addEntry } from '../../../src/features/memory/entries.ts';
import { delta, rawServer, sse } from '../../harness/api/agent.ts';
import type { Json } from '../../harness/api/vendors/vendor.ts';
import { writeFiles } from '../../support/scratch.ts';
import { HELPER, testServer } from '../../support/server.ts';

/** A server whose model has a window that only its list tells. It reads `long.txt` when it is told to. */
async function withWindow(tokens: number, files: Record<string, string> = HELPER) {
  const requests: Json[] = [];
  const call = { id: 'call', function: { name: 'read_file', arguments: '{"path": "long.txt"}' } };
  const { env } = await rawServer(
    async (request, response) => {
      const body: Json = await json(request);
      requests.push(body);
      const isTold = body.messages.at(-1).content.endsWith('Read it.');
      response.end(sse(delta(isTold ? { tool_calls: [call] } : { content: 'OK' }, 'stop')));
    },
    (_, response) => response.end(JSON.stringify({ data: [{ id: 'mock', max_model_len: tokens }] })),
  );
  return { ...(await testServer({ env, files })), requests };
}

test.each([
  [16_384, 6000],
  [4000, 800],
])('a full memory and a long chat leave a window of %i room for a result', async (tokens, leastChars) => {
  const { api, core, workspace, requests } = await withWindow(tokens);
  await core.db.write(async (tx) => {
    for (let number = 0; number < 100; number++) {
      await addEntry(
        tx,
        core.agents.require('helper'),
        `Order ${number} was ${'very '.repeat(30)}late`,
        false,
      );
    }
  });
  const chat = await api.newChat();
  for (let number = 0; number < 20; number++) await api.ask(chat, 'word '.repeat(tokens / 50));
  writeFiles(workspace(), { 'long.txt': 'x'.repeat(50_000) });
  await api.ask(chat, 'Read it.');

  const { messages, tools } = requests.at(-1);
  expect(messages.at(-1).content.length).toBeGreaterThan(leastChars);
  expect(JSON.stringify({ messages, tools }).length / 4).toBeLessThan(tokens * 0.9);
});

test('a source that a discovered window has no room for is searched, and not told whole', async () => {
  const { api, requests } = await withWindow(4000, {
    'agents/helper.book': 'Helper\nKNOWLEDGE hours.md\n',
    'agents/hours.md': 'We open at nine. '.repeat(400),
  });
  await api.ask(await api.newChat(), 'Hello');

  expect(requests[0].messages[0].content).toContain('knowledge_search');
  expect(requests[0].messages[0].content).not.toContain('We open at nine.');
});
