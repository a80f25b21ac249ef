// A Chat Completions server that calls the tool named by a message ending in "call NAME", and otherwise says 20 words.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const choice = (delta, reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: reason }] })}\n\n`;

const WORDS = [
  ...Array.from({ length: 20 }, (_, index) => choice({ content: `word${index} ` })),
  choice({}, 'stop'),
];
const END = `data: ${JSON.stringify({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 20 } })}\n\ndata: [DONE]\n\n`;

function callOf(name) {
  const call = {
    index: 0,
    id: 'call',
    type: 'function',
    function: { name, arguments: '{"message":"Hello"}' },
  };
  return [choice({ tool_calls: [call] }, 'tool_calls')];
}

const server = createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
  const { messages } = await json(request);
  const tool = messages.at(-1).content.match(/call (\w+)$/)?.[1];

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const text of tool ? callOf(tool) : WORDS) response.write(text);
  response.end(END);
});
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
