import type { Tx } from '../../db/database.ts';
import { hook } from '../../db/signals.ts';
import { agentsChanged, readAgents, type StoredAgent } from './agents.ts';
import { type Change, changesOf, type Reading } from './changes.ts';
import { dropNewcomer, readNewcomers, saveNewcomer } from './newcomers.ts';

export interface AgentChange {
  agent: StoredAgent;
  previous: StoredAgent | null;
}

/** An agent is new or has a new version, or its file was moved, broken, removed or restored. */
export const agentChanged = hook<AgentChange>('agent-changed');

export async function recordBooks(tx: Tx, reading: Reading): Promise<Change[]> {
  await tx.lock('agents');
  const { agents, arrived, settled } = changesOf(reading, await readAgents(tx), await readNewcomers(tx));

  for (const path of arrived) await saveNewcomer(tx, { path, isAwaited: 0 });
  for (const path of settled) await dropNewcomer(tx, path);
  for (const change of agents) await record(tx, change);

  if (agents.length > 0) tx.publish(agentsChanged, undefined);
  return agents;
}

async function record(tx: Tx, { agent, previous, source }: Change): Promise<void> {
  const { id, slug, path, version, hash, removal } = agent;
  const sightings = JSON.stringify(agent.sightings);
  const row = { slug, path, version, sightings, removal, isArchived: agent.isArchived ? 1 : 0 } as const;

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
