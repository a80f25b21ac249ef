/** An MCP server on standard streams, with one tool. It hangs if asked to shout "forever". */
export const MCP_PROGRAM = `
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const inputSchema = { type: 'object', properties: { word: { type: 'string' } } };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'local', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'shout', description: 'Shouts a word.', inputSchema }] }),
  'tools/call': ({ arguments: { word } }) => ({ content: [{ type: 'text', text: word.toUpperCase() + '!' }] }),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const hangs = params?.arguments?.word === 'forever';
  if (hangs) writeFileSync('hanging', 'yes');
  if (id === undefined || hangs) continue;

  const unknown = { error: { code: -32601, message: 'Method not found' } };
  const answer = methods[method] ? { result: methods[method](params) } : unknown;
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
`;
