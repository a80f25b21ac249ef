import {
  Client,
  type Tool as McpTool,
  ProtocolError,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { DAY_MS, MINUTE_MS } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { clip, paragraphs } from '../../base/text.ts';
import type { McpServer } from '../../book/definition.ts';
import type { Host, SessionSpec, TurnRequest } from '../contract.ts';
import { ChildTransport } from './mcp-child.ts';
import { reportedTool, requireApproval, type Tool } from './tool.ts';

/** Long enough for `npx` to fetch a server. */
const CONNECT_TIMEOUT_MS = MINUTE_MS;
/** The longest tool name that every API takes, less room for a number. */
const MAX_NAME_CHARS = 60;

interface Connection {
  client: Client;
  tools: McpTool[];
}

/** The book's `USE MCP` servers, connected for the life of a session. */
export class McpTools {
  readonly #connections = new Map<McpServer, Connection>();

  constructor(
    private readonly host: Host,
    private readonly spec: SessionSpec,
  ) {}

  /** Adds the tools of every server that answers. One that does not is tried again at the next turn. */
  async joinedWith(others: Tool[], request: TurnRequest): Promise<Tool[]> {
    const missing = this.spec.mcpServers.filter((server) => !this.#connections.has(server));
    await Promise.all(missing.map((server) => this.#connect(server, request)));

    const all = new Map(others.map((tool) => [tool.name, tool]));
    for (const server of this.spec.mcpServers) {
      const connection = this.#connections.get(server);
      for (const tool of connection?.tools ?? []) {
        const plain = `${server.name}_${tool.name}`.replace(/[^\w-]/g, '_').slice(-MAX_NAME_CHARS);
        const name = all.has(plain) ? `${plain}_${all.size}` : plain;
        if (connection) all.set(name, this.#toolOf(name, tool, connection.client));
      }
    }
    return [...all.values()];
  }

  async close(): Promise<void> {
    await Promise.all([...this.#connections.values()].map(({ client }) => client.close()));
  }

  async #connect(server: McpServer, { emit, signal }: TurnRequest): Promise<void> {
    const client = new Client({ name: 'retinue', version: '1' });
    const options = { signal, timeout: CONNECT_TIMEOUT_MS };
    let transport: Transport | undefined;

    try {
      transport =
        server.kind === 'url'
          ? new StreamableHTTPClientTransport(new URL(server.url))
          : new ChildTransport(this.host, this.spec, server);
      await client.connect(transport, options);

      const { tools } = await client.listTools(undefined, options);
      this.#connections.set(server, { client, tools });
      client.onclose = () => this.#connections.delete(server);
    } catch (error) {
      await transport?.close();
      if (signal.aborted) return;

      const cause = `The MCP server "${server.name}" is not available (${clip(messageOf(error), 300)}), so its tools are missing. Check the USE MCP line.`;
      emit({
        type: 'warning',
        message: paragraphs(cause, transport instanceof ChildTransport && transport.stderrTail),
      });
    }
  }

  #toolOf(name: string, tool: McpTool, client: Client): Tool {
    const definition = { name, description: tool.description ?? '', inputSchema: tool.inputSchema };

    return reportedTool(definition, async (input, context) => {
      await requireApproval(context, { kind: 'mcp', tool: name, input });

      const { signal } = context.request;
      // The turn's own time limit ends a call that hangs.
      const result = await client
        .callTool({ name: tool.name, arguments: Object(input) }, { signal, timeout: DAY_MS })
        .catch(async (error) => {
          // Closing stops a cancelled tool for certain, and lets a restarted server be met afresh.
          if (signal.aborted || !(error instanceof ProtocolError)) await client.close();
          throw error;
        });

      const parts = result.content.map((part) => {
        if (part.type === 'text') return part.text;
        if (part.type === 'resource_link') return part.uri;
        return part.type === 'resource' && 'text' in part.resource ? part.resource.text : `[${part.type}]`;
      });
      const text = parts.join('\n') || JSON.stringify(result.structuredContent ?? null);
      if (result.isError) throw new Error(text);
      return text;
    });
  }
}
