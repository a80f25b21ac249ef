import type { McpServer as WireServer } from '@agentclientprotocol/sdk';
import { DAY_MS } from '../../base/clock.ts';
import type { SessionSpec } from '../contract.ts';

export const OUR_SERVER = 'retinue';

/** A consultation may take hours. The attempt's own time limit is the one that counts. */
export const TOOL_TIMEOUT_MS = 7 * DAY_MS;

/** Carries MCP between its standard streams and our address, which answers each request with a stream of events. */
const BRIDGE = `
const { RETINUE_MCP_URL: url, RETINUE_TURN_TOKEN: token } = process.env;
const accept = 'application/json, text/event-stream';
const headers = { accept, 'content-type': 'application/json', authorization: 'Bearer ' + token };
const linesOf = (input) => require('node:readline').createInterface({ input });

linesOf(process.stdin).on('close', process.exit).on('line', (line) => {
  const { id } = JSON.parse(line);
  const fail = ({ message }) =>
    id === undefined || console.log(JSON.stringify({ jsonrpc: '2.0', id, error: { code: -32603, message } }));

  require('node:http').request(url, { method: 'POST', headers }, (response) => {
    if (response.statusCode >= 300) return response.resume(), fail({ message: 'HTTP ' + response.statusCode });
    linesOf(response).on('error', fail).on('line', (event) => {
      if (/^(data: )?[{]/.test(event)) console.log(event.replace(/^data: /, ''));
    });
  }).on('error', fail).end(line);
});
`;

export function ourServer({ toolServer }: SessionSpec): { url: string; headers: Record<string, string> } {
  return { url: toolServer.url, headers: { Authorization: `Bearer ${toolServer.token}` } };
}

/** In the shape of an `mcp.json`, given what the harness calls streamable HTTP. */
export function mcpFile(spec: SessionSpec, type: string, options: object): object {
  return { mcpServers: { [OUR_SERVER]: { type, ...ourServer(spec), ...options } } };
}

/** The protocol obliges an agent to start MCP programs, but not to speak HTTP. */
export function onTheWire(spec: SessionSpec, speaksHttp: boolean): WireServer {
  const { url, headers } = ourServer(spec);
  if (speaksHttp) return { type: 'http', name: OUR_SERVER, url, headers: pairsOf(headers) };

  const env = pairsOf({ RETINUE_MCP_URL: url, RETINUE_TURN_TOKEN: spec.toolServer.token });
  return { name: OUR_SERVER, command: process.execPath, args: ['--eval', BRIDGE], env };
}

function pairsOf(record: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(record).map(([name, value]) => ({ name, value }));
}
