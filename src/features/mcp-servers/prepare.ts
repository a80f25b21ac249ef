import { clip } from '../../base/text.ts';
import type { McpServer } from '../../book/definition.ts';
import { matchesTool } from '../../book/tool-patterns.ts';
import type { Core } from '../../core/core.ts';
import type { Attempt, Preparation } from '../../core/runner/ability.ts';
import { Link } from './link.ts';
import type { Pool } from './pool.ts';
import { programSource } from './program-source.ts';
import { resolveRemote } from './remote.ts';
import { remoteSource } from './remote-source.ts';
import { outageOf } from './source.ts';
import { fullNameOf, toolOf } from './tool.ts';

const MAX_INSTRUCTION_CHARS = 4000;

/** Never rejects: a server that fails costs the turn its tools and nothing else, and both sides are told. */
export async function prepareServer(
  core: Core,
  pool: Pool,
  attempt: Attempt,
  server: McpServer,
): Promise<Preparation & { instructions?: string }> {
  const { turn, chat, agent, signal } = attempt;
  let dispose: Preparation['dispose'];

  try {
    const source =
      server.kind === 'url'
        ? // A login is renewed where it is kept, since a refresh token may be good only once.
          remoteSource(core.origin ?? core, resolveRemote(core, server))
        : programSource(core, attempt, server);
    // A server may keep state, such as a browser's, which no other chat may see.
    const place = JSON.stringify([chat.id, turn.thread, server.name]);
    const { link, release } = await pool.take(place, source.key, () => new Link(source, core.clock));
    dispose = () => release({ keep: !turn.thread });

    const { tools, rejects, instructions } = await link.list(signal);
    const isOffered = ({ name }: { name: string }): boolean =>
      !matchesTool(agent.definition.deniedTools, fullNameOf(server.name, name));

    for (const { name, fault } of rejects.filter(isOffered)) {
      const tool = clip(fullNameOf(server.name, name), 100);
      attempt.warn(
        `The MCP tool ${tool} is left out, because ${fault}. Update its server, or hide it with DENY TOOL.`,
        0,
      );
    }
    return {
      tools: tools.filter(isOffered).map((tool) => toolOf(link, tool, { isDry: !!core.origin })),
      instructions:
        instructions &&
        `## From the MCP server "${server.name}", on its tools\n\n${source.blank(clip(instructions, MAX_INSTRUCTION_CHARS))}`,
      dispose,
    };
  } catch (error) {
    if (!signal.aborted) attempt.warn(outageOf(server.name, error).message);
    const context = `The MCP server "${server.name}" is not available, so its tools are missing. Say so if you need them.`;
    return { context, dispose };
  }
}
