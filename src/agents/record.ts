import { hash as digest, randomBytes } from 'node:crypto';
import type { Definition } from '../book/definition.ts';
import type { Tx } from '../db/database.ts';
import { hook } from '../db/signals.ts';
import { agentsChanged, readAgents, type StoredAgent } from './agents.ts';
import { identify } from './identity.ts';
import type { LibraryEntry } from './library.ts';

/** An agent is new, has a new version, or was archived or restored. */
export const agentChanged = hook<{ agent: StoredAgent; previous: StoredAgent | null }>('agent-changed');

interface Change {
  agent: StoredAgent;
  previous: StoredAgent | null;
  /** Set if the change is a new version. */
  source?: string;
}

/** What it would take for the known agents to match the books. */
export function changesOf(entries: LibraryEntry[], known: StoredAgent[]): Change[] {
  const matches = identify(entries, known);
  const kept = new Set(matches.values());

  const removed = known
    .filter((agent) => !kept.has(agent) && !agent.isArchived)
    .map((previous) => ({ agent: { ...previous, isArchived: true }, previous }));
  return [...removed, ...entries.flatMap((entry) => changeOf(entry, matches.get(entry) ?? null) ?? [])];
}

function changeOf(
  { path, source, definition }: LibraryEntry,
  previous: StoredAgent | null,
): Change | undefined {
  const hash = definition && digest('sha256', JSON.stringify([source, definition]), 'base64url');

  if (definition && hash && source !== null && hash !== previous?.hash) {
    const agent = {
      id: previous?.id ?? definition.id ?? inventId(definition),
      slug: definition.slug,
      name: definition.name,
      path,
      version: (previous?.version ?? 0) + 1,
      hash,
      definition,
      isArchived: false,
      isPaused: previous?.isPaused ?? false,
    };
    return { agent, previous, source };
  }

  // Unchanged or broken: the last good version stays.
  if (!previous || (previous.path === path && !previous.isArchived)) return undefined;
  return { agent: { ...previous, path, isArchived: false }, previous };
}

/** It names the workspace's folder, so it begins with something that a person can recognise. */
function inventId({ slug }: Definition): string {
  const stem = slug
    .match(/[a-z0-9]+/g)
    ?.slice(0, 3)
    .join('-')
    .slice(0, 24)
    .replace(/-$/, '');
  return `${stem ?? 'agent'}-${randomBytes(4).toString('hex')}`;
}

export async function recordBooks(tx: Tx, entries: LibraryEntry[]): Promise<void> {
  await tx.lock('agents');
  const changes = changesOf(entries, await readAgents(tx));

  for (const { agent, previous, source } of changes) {
    const { id, slug, path, version, hash } = agent;
    const row = { slug, path, version, isArchived: agent.isArchived ? 1 : 0 } as const;

    if (previous) await tx.sql.updateTable('agents').set(row).where('id', '=', id).execute();
    else {
      await tx.sql
        .insertInto('agents')
        .values({ ...row, id, isPaused: 0, createdAt: tx.now })
        .execute();
    }

    if (source !== undefined) {
      const definition = JSON.stringify(agent.definition);
      await tx.sql
        .insertInto('bookVersions')
        .values({ agentId: id, version, hash, source, definition, createdAt: tx.now })
        .execute();
    }
    await tx.fire(agentChanged, { agent, previous });
  }
  if (changes.length > 0) tx.publish(agentsChanged, undefined);
}
