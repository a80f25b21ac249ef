import { createHash } from 'node:crypto';
import type { Agent, Agents } from '../../core/agents/agents.ts';

export interface Teammate {
  agent: Agent;
  /** The words around its references, which say when to ask it. */
  instructions: string;
  toolName: string;
  /** Its page in the web app. */
  url: string;
}

const TOOL_PREFIX = 'team_chat_';
/** Model APIs allow 64 characters, of which a harness takes some for the name of our MCP server. */
const LONGEST_TOOL_NAME = 48;
const HASH_CHARS = 8;

/** The agents that a book names, less any that have been removed since it was last read. */
export function teammatesOf(agents: Agents, { definition }: Agent, serverUrl: string): Teammate[] {
  const taken = new Set<string>();
  return definition.team.flatMap(({ slug, instructions }) => {
    // Not `find`, to which another agent's id could pass for this slug.
    const agent = agents.mirror.value.bySlug.get(slug);
    if (!agent) return [];

    const toolName = toolNameOf(slug, taken);
    taken.add(toolName);

    const url = `${serverUrl}/agents/${encodeURIComponent(slug)}`;
    return { agent, instructions, toolName, url };
  });
}

/** The slug with underscores. Of one that no API would take, as much as fits, and a hash that keeps it apart. */
export function toolNameOf(slug: string, taken: ReadonlySet<string>): string {
  const whole = TOOL_PREFIX + slug.replaceAll('-', '_');
  if (/^\w+$/.test(whole) && whole.length <= LONGEST_TOOL_NAME && !taken.has(whole)) return whole;

  const stem = whole
    .replace(/[\W_]+/g, '_')
    .slice(0, LONGEST_TOOL_NAME - HASH_CHARS - 1)
    .replace(/_$/, '');

  for (let salt = 0; ; salt++) {
    const name = `${stem}_${createHash('sha256').update(`${salt} ${slug}`).digest('hex').slice(0, HASH_CHARS)}`;
    if (!taken.has(name)) return name;
  }
}
