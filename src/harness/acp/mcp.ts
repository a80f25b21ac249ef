import type { McpServer as WireServer } from '@agentclientprotocol/sdk';
import { DAY_MS } from '../../base/clock.ts';
import { mcpProgram } from '../confinement.ts';
import type { SessionSpec } from '../contract.ts';

export const OUR_SERVER = 'retinue';

/** A consultation may take hours. The attempt's own time limit is the one that counts. */
export const TOOL_TIMEOUT_MS = 7 * DAY_MS;

type Server =
  | { name: string; url: string; headers: Record<string, string> }
  | { name: string; command: string; args: string[] };

export function ourServer({ toolServer }: SessionSpec): Extract<Server, { url: string }> {
  return { name: OUR_SERVER, url: toolServer.url, headers: { Authorization: `Bearer ${toolServer.token}` } };
}

/** The `USE MCP` servers. Ours is trusted by its name, so no other may have that. */
export function bookServers({ mcpServers, env }: SessionSpec): Server[] {
  return mcpServers.map((server) => {
    const name = server.name.startsWith(OUR_SERVER) ? `book-${server.name}` : server.name;
    if (server.kind === 'url') return { name, url: server.url, headers: {} };

    const { command, args } = mcpProgram(server, env);
    return { name, command, args };
  });
}

/** All servers in the shape of an `mcp.json`, given what the harness calls streamable HTTP. */
export function mcpFile(spec: SessionSpec, httpType: string, options: object): object {
  const entries = [...bookServers(spec), ourServer(spec)].map(({ name, ...server }) => [
    name,
    { type: 'url' in server ? httpType : 'stdio', ...server, ...options },
  ]);
  return { mcpServers: Object.fromEntries(entries) };
}

export function onTheWire(server: Server): WireServer {
  if ('command' in server) return { ...server, env: [] };

  const headers = Object.entries(server.headers).map(([name, value]) => ({ name, value }));
  return { type: 'http', ...server, headers };
}
