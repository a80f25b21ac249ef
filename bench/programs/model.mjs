// A Chat Completions server that answers anything with 20 chunks, after the delay given in milliseconds.
import { createServer } from 'node:http';

const delayMs = Number(process.argv[2] ?? 0);

const chunk = (fields) =>
  `data: ${JSON.stringify({ id: 'mock', object: 'chat.completion.chunk', model: 'mock', ...fields })}\n\n`;
const choice = (delta, reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason: reason }] });

const CHUNKS = [
  ...Array.from({ length: 20 }, (_, index) => choice({ role: 'assistant', content: `word${index} ` })),
  choice({}, 'stop'),
  chunk({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 20, total_tokens: 30 } }),
];

function answer(response) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const text of CHUNKS) response.write(text);
  response.end('data: [DONE]\n\n');
}

const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
  request.resume().on('end', () => (delayMs > 0 ? setTimeout(answer, delayMs, response) : answer(response)));
});
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
