import { expect, test } from 'vitest';
import { testServer } from '../../support/server.ts';

/** OpenAI's tokenizer, o200k, takes 4.1 for this request. */
const BYTES_PER_TOKEN = 4;

test("a minimal book's first request stays under 1,700 tokens", async () => {
  const { api, model } = await testServer();
  await api.ask(await api.newChat(), 'Hello');

  const { messages, tools } = (await model.request(0)).body;
  expect(Buffer.byteLength(JSON.stringify({ messages, tools })) / BYTES_PER_TOKEN).toBeLessThan(1700);
});
