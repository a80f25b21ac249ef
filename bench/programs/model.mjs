// A model server that answers anything with 20 chunks, after the delay given in milliseconds.
// With "tools" after that, it reads each request, and calls the tool that a message ending in "call NAME" names.
// It is apart from the scripted model, since what it costs would be taken from the servers that it measures.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const delayMs = Number(process.argv[2] ?? 0);

const chunk = (fields) =>
  `data: ${JSON.stringify({ id: 'mock', object: 'chat.completion.chunk', model: 'mock', ...fields })}\n\n`;
const choice = (delta, reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason: reason }] });

const WORDS = Array.from({ length: 20 }, (_, index) => `word${index} `);
const COUNTED = { prompt_tokens: 10, completion_tokens: 20, total_tokens: 30 };
const CHUNKS = [
  ...WORDS.map((content) => choice({ role: 'assistant', content })),
  choice({}, 'stop'),
  chunk({ choices: [], usage: COUNTED }),
];

const events = (...list) => list.map((event) => `data: ${JSON.stringify(event)}\n\n`);
const usage = { input_tokens: 10, output_tokens: 20 };
const item = { type: 'message', id: 'mock' };
const candidate = (text, end) => ({
  candidates: [{ content: { role: 'model', parts: [{ text }] }, ...end }],
});

/** The same answer in the other protocols, by a word of their paths. */
const DIALECTS = Object.entries({
  responses: events(
    { type: 'response.output_item.added', output_index: 0, item },
    ...WORDS.map((delta) => ({ type: 'response.output_text.delta', item_id: item.id, delta })),
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { usage } },
  ),
  messages: events(
    { type: 'message_start', message: { usage } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    ...WORDS.map((text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })),
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
    { type: 'message_stop' },
  ),
  Mistral: [
    ...CHUNKS.slice(0, WORDS.length),
    chunk({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }], usage: COUNTED }),
  ],
  streamGenerateContent: events(...WORDS.map((text) => candidate(text)), {
    ...candidate('', { finishReason: 'STOP' }),
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 20, totalTokenCount: 30 },
  }),
});

function callOf(name) {
  const call = {
    index: 0,
    id: 'call',
    type: 'function',
    function: { name, arguments: '{"message":"Hello"}' },
  };
  return [choice({ tool_calls: [call] }, 'tool_calls'), CHUNKS.at(-1)];
}

function answer(response, chunks = CHUNKS) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const text of chunks) response.write(text);
  response.end('data: [DONE]\n\n');
}

const server = createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
  if (request.method === 'GET') return response.end(JSON.stringify({ data: [{ id: 'mock' }] }));
  if (process.argv[3] === 'tools') {
    const tool = (await json(request)).messages.at(-1).content.match(/call (\w+)$/)?.[1];
    return answer(response, tool && callOf(tool));
  }

  const chunks = DIALECTS.find(([word]) => request.url.includes(word))?.[1];
  const reply = () => answer(response, chunks);
  request.resume().on('end', () => (delayMs > 0 ? setTimeout(reply, delayMs) : reply()));
});
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
