import { join } from 'node:path';
import type { Generated } from 'kysely';
import { Fault } from '../../base/errors.ts';
import type { Definition } from '../../book/definition.ts';
import { nearest } from '../../book/nearest.ts';
import { parseDefinition } from '../../book/stored-definition.ts';
import { Mirror, type StoreDeps } from '../../db/mirror.ts';
import { topic } from '../../db/signals.ts';
import type { Flag, Reader } from '../../db/tables.ts';
import type { Sighting } from './sighting.ts';

declare module '../../db/tables.ts' {
  interface Tables {
    agents: {
      id: string;
      slug: string;
      path: string;
      version: number;
      isArchived: Flag;
      isPaused: Flag;
      sightings: Generated<string>;
      removal: Generated<number>;
      createdAt: number;
    };
    bookVersions: {
      agentId: string;
      version: number;
      hash: string;
      source: string;
      definition: string;
      createdAt: number;
    };
  }
}

export interface StoredAgent {
  id: string;
  slug: string;
  name: string;
  /** The book's file, relative to the project folder. */
  path: string;
  /** The last good version of the book, with the hash of its text and its meaning. */
  version: number;
  hash: string;
  definition: Definition;
  /** Its file is gone. Nothing of it is lost, and nothing of it runs. */
  isArchived: boolean;
  isPaused: boolean;
  /** What its file has been, newest first. It is known again by these. */
  sightings: Sighting[];
  /** The later its file was last removed, the higher. */
  removal: number;
}

export interface Agent extends StoredAgent {
  /** Absolute. It exists from the agent's first turn. */
  workspace: string;
  /** Set if the workspace is a member's own. */
  memberId?: string;
}

export const agentsChanged = topic('agents');

export async function readAgents({ sql }: Reader): Promise<StoredAgent[]> {
  const rows = await sql
    .selectFrom('agents')
    .innerJoin('bookVersions', (join) =>
      join.onRef('agentId', '=', 'agents.id').onRef('bookVersions.version', '=', 'agents.version'),
    )
    .select(['id', 'slug', 'path', 'agents.version', 'hash', 'definition', 'isArchived', 'isPaused'])
    .select(['sightings', 'removal'])
    .orderBy('agents.createdAt', 'desc')
    .execute();

  return rows.map((row) => {
    const definition = parseDefinition(row.definition, row.path);
    return {
      ...row,
      definition,
      name: definition.name,
      isArchived: !!row.isArchived,
      isPaused: !!row.isPaused,
      sightings: JSON.parse(row.sightings),
    };
  });
}

interface Index {
  byId: Map<string, Agent>;
  /** Without the archived, in the order of their slugs. */
  bySlug: Map<string, Agent>;
  removed: Agent[];
}

/** Every agent, as last recorded. */
export class Agents {
  private constructor(
    private readonly deps: StoreDeps,
    readonly mirror: Mirror<Index>,
  ) {}

  static async open(deps: StoreDeps, dataDir: string): Promise<Agents> {
    const mirror = await Mirror.open(deps, agentsChanged, async () => {
      const agents = (await readAgents(deps.db))
        .map((agent) => ({ ...agent, workspace: join(dataDir, 'agents', agent.id) }))
        .sort((a, b) => (a.slug < b.slug ? -1 : 1));

      return {
        byId: new Map(agents.map((agent) => [agent.id, agent])),
        bySlug: new Map(agents.filter((agent) => !agent.isArchived).map((agent) => [agent.slug, agent])),
        removed: agents.filter((agent) => agent.isArchived).sort((a, b) => b.removal - a.removal),
      };
    });
    return new Agents(deps, mirror);
  }

  /** Those that are not archived. */
  list(): Agent[] {
    return [...this.mirror.value.bySlug.values()];
  }

  /** The archived, from the one that was removed last. */
  removed(): readonly Agent[] {
    return this.mirror.value.removed;
  }

  /** By id, archived or not, or else by slug. */
  find(idOrSlug: string): Agent | undefined {
    const { byId, bySlug } = this.mirror.value;
    return byId.get(idOrSlug) ?? bySlug.get(idOrSlug);
  }

  nameOf(id: string): string {
    return this.find(id)?.name ?? 'An erased agent';
  }

  /** As `find`, but refuses. An agent that is not visible is treated as one that does not exist. */
  require(idOrSlug: string, isVisible: (agent: Agent) => boolean = () => true): Agent {
    const agent = this.find(idOrSlug);
    if (agent && isVisible(agent)) return agent;

    const slugs = this.list()
      .filter(isVisible)
      .map(({ slug }) => slug);
    const match = nearest(idOrSlug, slugs);
    const remedy = match
      ? `Did you mean "${match}"?`
      : `The agents are: ${slugs.slice(0, 20).join(', ') || 'none'}. If its book has errors, "retinue check" shows them.`;
    throw new Fault('not-found', 'unknown_agent', `There is no agent "${idOrSlug}". ${remedy}`);
  }

  async setPaused(id: string, isPaused: boolean): Promise<void> {
    await this.deps.db.write(async (tx) => {
      await tx.sql
        .updateTable('agents')
        .set({ isPaused: isPaused ? 1 : 0 })
        .where('id', '=', id)
        .execute();
      tx.publish(agentsChanged, undefined);
    });
    await this.mirror.fresh();
  }
}
