import { createMcpHandler, Server, type ServerContext } from '@modelcontextprotocol/server';
import { SECOND_MS } from '../base/clock.ts';
import { shaped } from './api/schema.ts';
import type { OfferedTool } from './contract.ts';

/** Well under the minute after which most clients give up on a silent call. */
const PROGRESS_INTERVAL_MS = 15 * SECOND_MS;

/** Answers one MCP request, of any revision of the protocol. The caller has authenticated it. */
export function serveTools(request: Request, tools: OfferedTool[]): Promise<Response> {
  // Always a stream, so that its comments keep the connection open through a call of hours.
  return createMcpHandler(() => serverOf(tools), { responseMode: 'sse' }).fetch(request);
}

function serverOf(tools: OfferedTool[]): Server {
  const server = new Server({ name: 'retinue', version: '1' }, { capabilities: { tools: {} } });

  server.setRequestHandler('tools/list', () => ({
    tools: tools.map(({ name, description, inputSchema }) => ({
      name,
      description,
      // A harness hands it to its model's API as it is, and one that is refused there fails every turn.
      inputSchema: { ...shaped(inputSchema), type: 'object' as const },
    })),
  }));

  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const tool = tools.find(({ name }) => name === params.name);
    const {
      text,
      isError,
      images = [],
    } = tool
      ? await withProgress(context, tool.call(params.arguments ?? {}))
      : { text: `There is no tool named "${params.name}".`, isError: true };

    const shown = images.map(({ mediaType, data }) => ({
      type: 'image' as const,
      mimeType: mediaType,
      data,
    }));
    return { content: [{ type: 'text', text }, ...shown], isError };
  });

  return server;
}

/** Comments keep the connection open, but only progress resets a client's own time-out. */
async function withProgress<T>({ mcpReq }: ServerContext, work: Promise<T>): Promise<T> {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return work;

  let progress = 0;
  const timer = setInterval(() => {
    mcpReq
      .notify({ method: 'notifications/progress', params: { progressToken, progress: ++progress } })
      .catch(() => clearInterval(timer));
  }, PROGRESS_INTERVAL_MS);

  return work.finally(() => clearInterval(timer));
}
