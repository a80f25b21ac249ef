import { hash } from 'node:crypto';
import { Fault } from '../../base/errors.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Eraser } from '../../core/agents/erase.ts';
import type { Core } from '../../core/core.ts';
import { deleteLogin } from './oauth/logins.ts';
import { type Remote, resolveRemote } from './remote.ts';

/** A server at an address, with the agents whose books name it alike. */
export interface Entry {
  id: string;
  name: string;
  /** As written, less whatever may be secret. */
  host: string;
  agents: string[];
  /** A `Fault` if its variables cannot be filled in. */
  remote: Remote | Fault;
}

export function directoryOf(core: Core): Entry[] {
  const entries = new Map<string, Entry>();

  for (const { slug, definition } of core.agents.list()) {
    for (const server of definition.mcpServers) {
      if (server.kind !== 'url') continue;

      const id = hash('sha256', JSON.stringify(server)).slice(0, 16);
      const host = server.url.replace(/^\w+:\/\/(?:[^/]*@)?/, '').replace(/[/?#].*/, '');
      const entry = entries.get(id) ?? {
        id,
        name: server.name,
        host,
        agents: [],
        remote: tryToResolve(core, server),
      };
      entry.agents.push(slug);
      entries.set(id, entry);
    }
  }
  return [...entries.values()].sort((a, b) => a.name.localeCompare(b.name));
}

/** Agents that name the same server share its sign-in, which goes with the last of them. */
export function loginEraser(core: Core): Eraser {
  const loginsOf = ({ definition }: Agent): string[] =>
    definition.mcpServers.flatMap((server) => {
      const remote = server.kind === 'url' ? tryToResolve(core, server) : undefined;
      return !remote || remote instanceof Fault ? [] : remote.loginId;
    });

  return {
    async erase(agent) {
      const others = [...core.agents.list(), ...core.agents.removed()].filter(({ id }) => id !== agent.id);
      const shared = new Set(others.flatMap(loginsOf));
      for (const id of loginsOf(agent)) if (!shared.has(id)) await core.db.write((tx) => deleteLogin(tx, id));
    },
  };
}

export function requireRemote(core: Core, id: string): Remote {
  const { remote } = directoryOf(core).find((entry) => entry.id === id) ?? {};
  if (remote instanceof Fault) throw remote;
  if (remote) return remote;

  throw new Fault(
    'not-found',
    'unknown_mcp_server',
    'No book names that MCP server any more. List them again.',
  );
}

function tryToResolve(...given: Parameters<typeof resolveRemote>): Remote | Fault {
  try {
    return resolveRemote(...given);
  } catch (error) {
    if (error instanceof Fault) return error;
    throw error;
  }
}
