import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { sql } from 'kysely';
import { codeOf, Fault } from '../../base/errors.ts';
import type { Tx } from '../../db/database.ts';
import { filesDirOf } from '../chats/files.ts';
import { chatIdsOf } from '../chats/listing.ts';
import type { Core } from '../core.ts';
import { changed } from '../subjects.ts';
import { countOpenTurns } from '../turns/counts.ts';
import { deleteChatsOf } from '../turns/delete-chat.ts';
import { type Agent, agentsChanged, readAgents } from './agents.ts';

/**
 * What a feature keeps of an agent that erasing would otherwise miss. Most need none: rows go by themselves if they
 * have an `agentId` or cascade from one that does, and so does whatever is in a workspace or in `state/`.
 */
export interface Eraser {
  /** In the data folder. Each holds an entry named like the workspace, for each of an agent's spaces. */
  folders?: string[];
  /** Work that exists nowhere else, a sentence for each piece. Nothing is erased until a person has accepted them all. */
  lossesOf?(agent: Agent): Promise<string[]>;
  /** Runs first, while all else is still there. It may run again, if the erasure is cut off. */
  erase?(agent: Agent): Promise<void>;
}

/** What was spent stays spent, or erasing an agent would make room under the server's ceilings. */
const LEDGER = 'spend';

export async function lossesOf({ erasers }: Core, agent: Agent): Promise<string[]> {
  return (await Promise.all(erasers.map((eraser) => eraser.lossesOf?.(agent) ?? []))).flat();
}

/** Deletes all that is kept of a removed agent. Its row goes last, so an erasure that is cut off can be repeated. */
export async function eraseAgent(core: Core, agent: Agent, accepted: string[]): Promise<void> {
  const { db, erasers, config } = core;
  await refuseUnlessReady(core, agent, accepted);

  const chatIds = await chatIdsOf(db, agent.id);
  await core.sessions.closeIn(chatIds);
  for (const eraser of erasers) await eraser.erase?.(agent);
  for (const folder of ['agents', 'state', ...erasers.flatMap(({ folders = [] }) => folders)]) {
    await removeEntries(join(config.dataDir, folder), (name) => name.split('@')[0] === agent.id);
  }

  const deletedIds = await db.write(async (tx) => {
    await tx.lock('agents');
    if ((await readAgents(tx)).some(({ id, isArchived }) => id === agent.id && !isArchived)) {
      throw notRemoved(agent);
    }

    const deleted = await deleteChatsOf(tx, agent.id);
    for (const table of await tablesWithAgents(tx)) {
      if (table === LEDGER) continue;
      await sql`delete from ${sql.table(table)} where "agentId" = ${agent.id}`.execute(tx.sql);
    }
    await tx.sql.deleteFrom('agents').where('id', '=', agent.id).execute();

    tx.publish(agentsChanged, undefined);
    for (const subject of ['plans', 'webhooks', 'changes'] as const) tx.publish(changed(subject), undefined);
    return new Set(deleted);
  });

  await removeEntries(filesDirOf(config.dataDir), (name) => deletedIds.has(name));
  await core.agents.mirror.fresh();
  core.log.info(`${agent.name} (${agent.id}) is erased.`);
}

async function refuseUnlessReady(core: Core, agent: Agent, accepted: string[]): Promise<void> {
  if (!agent.isArchived) throw notRemoved(agent);

  const open = await countOpenTurns(core.db);
  if (open.some(({ agentId, state }) => agentId === agent.id && state === 'running')) {
    const message = `${agent.name} is still finishing a turn. Stop that turn or wait for it, and erase the agent then.`;
    throw new Fault('conflict', 'agent_busy', message);
  }

  const unaccepted = (await lossesOf(core, agent)).filter((loss) => !accepted.includes(loss));
  if (unaccepted.length > 0) {
    const message = `Nothing was erased, since work would be lost. ${unaccepted.join(' ')} Save that work, or accept its loss.`;
    throw new Fault('conflict', 'work_would_be_lost', message);
  }
}

function notRemoved({ name }: Agent): Fault {
  return new Fault('conflict', 'agent_not_removed', `${name} still has its book. Remove the agent first.`);
}

/** The newest first, since a table refers only to older ones. */
async function tablesWithAgents(tx: Tx): Promise<string[]> {
  const query =
    tx.dialect === 'sqlite'
      ? sql<{ name: string }>`
          select t.name from sqlite_schema as t join pragma_table_info(t.name) as c
          where t.type = 'table' and c.name = 'agentId' order by t.rowid desc`
      : sql<{ name: string }>`
          select relname as name from pg_class join pg_attribute on attrelid = pg_class.oid
          where relkind = 'r' and relnamespace = current_schema()::regnamespace and attname = 'agentId'
          order by pg_class.oid desc`;
  return (await query.execute(tx.sql)).rows.map(({ name }) => name);
}

async function removeEntries(dir: string, isDoomed: (name: string) => boolean): Promise<void> {
  const names = await readdir(dir).catch((error) =>
    codeOf(error) === 'ENOENT' ? [] : Promise.reject(error),
  );

  for (const name of names.filter(isDoomed)) {
    await rm(join(dir, name), { recursive: true, force: true }).catch((cause) => {
      const message = `${join(dir, name)} could not be deleted (${codeOf(cause)}). Let the server's user write there, and erase the agent again.`;
      throw new Fault('conflict', 'not_erasable', message, { cause });
    });
  }
}
