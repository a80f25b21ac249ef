// A Chat Completions server that answers anything with 20 chunks, after the delay given in milliseconds.
// With "tools" after that, it reads each request, and calls the tool that a message ending in "call NAME" names.
// It is apart from the scripted model, since what it costs would be taken from the servers that it measures.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const delayMs = Number(process.argv[2] ?? 0);

const chunk = (fields) =>
  `data: ${JSON.stringify({ id: 'mock', object: 'chat.completion.chunk', model: 'mock', ...fields })}\n\n`;
const choice = (delta, reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason: reason }] });

const CHUNKS = [
  ...Array.from({ length: 20 }, (_, index) => choice({ role: 'assistant', content: `word${index} ` })),
  choice({}, 'stop'),
  chunk({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 20, total_tokens: 30 } }),
];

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
  if (process.argv[3] === 'tools') {
    const tool = (await json(request)).messages.at(-1).content.match(/call (\w+)$/)?.[1];
    return answer(response, tool && callOf(tool));
  }
  request.resume().on('end', () => (delayMs > 0 ? setTimeout(answer, delayMs, response) : answer(response)));
});
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
