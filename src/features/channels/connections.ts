import * as z from 'zod';
import { HOUR_MS, SECOND_MS } from '../../base/clock.ts';
import type { ServiceName } from '../../book/definition.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import { type Need, need } from '../../core/needs.ts';
import type { User } from '../../core/people/users.ts';
import { changed } from '../../core/subjects.ts';
import type { Tx } from '../../db/database.ts';
import { Lease } from '../../db/lease.ts';
import type { Reader } from '../../db/tables.ts';
import type { Bot } from './channel.ts';
import { TITLES } from './services.ts';

/** One `CHANNEL` line, as the node that listens to it last found it. */
export interface Connection {
  agentId: string;
  service: ServiceName;
  node: string;
  leaseUntil: number | null;
  state: 'connecting' | 'connected' | 'failed';
  problem: string | null;
  /** The bot that the line last stood for. No two rows have the same. */
  botId: string | null;
  botName: string | null;
  pairingUrl: string | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    connections: Connection;
    botCursors: { botId: string; cursor: string };
  }
}

export type LineKey = Pick<Connection, 'agentId' | 'service'>;

export function leaseOf({ config }: Core): Lease {
  return new Lease(config.leaseSeconds * SECOND_MS, HOUR_MS);
}

export const ConnectionView = z
  .object({
    agentId: z.string(),
    agent: z.string().describe('Its name'),
    service: z.string().describe('telegram, slack or email'),
    title: z.string().describe("The service's name, as it is shown"),
    state: z.string().describe('connected, connecting, failed, or off while no server listens'),
    problem: z.string().nullable().describe('Why it failed. Only admins are told'),
    bot: z.string().nullable(),
    pairingUrl: z.string().nullable().describe('With a code at its end, it opens the bot and pairs'),
  })
  .meta({ id: 'Connection' });
export type ConnectionView = z.infer<typeof ConnectionView>;

/** SQLite has one server, so another node's lease is that of the one before. */
function isHeld(core: Core, { node, leaseUntil }: Connection, now: number): boolean {
  const mayBeAlive = core.db.dialect === 'postgres' || node === core.supervisor.id;
  return mayBeAlive && !leaseOf(core).hasLapsed(leaseUntil, now);
}

/** Takes or renews the line's lease, and says whether this node has it. */
export async function hold(tx: Tx, core: Core, key: LineKey): Promise<boolean> {
  await tx.lock('connections');
  const rows = tx.sql.selectFrom('connections').selectAll();
  const row = await rows.where((eb) => eb.and(key)).executeTakeFirst();

  const node = core.supervisor.id;
  if (row && row.node !== node && isHeld(core, row, tx.now)) return false;

  const lease = { node, leaseUntil: leaseOf(core).from(tx.now) };
  const fresh = { ...lease, state: 'connecting', problem: null } as const;
  const changes = row?.node === node && row.leaseUntil !== null ? lease : fresh;
  await tx.sql
    .insertInto('connections')
    .values({ ...key, ...fresh })
    .onConflict((conflict) => conflict.columns(['agentId', 'service']).doUpdateSet(changes))
    .execute();
  return true;
}

/** Does nothing once another node has taken the line over. */
export async function report(tx: Tx, core: Core, key: LineKey, changes: Partial<Connection>): Promise<void> {
  await tx.sql
    .updateTable('connections')
    .set(changes)
    .where((eb) => eb.and({ ...key, node: core.supervisor.id }))
    .execute();
  tx.publish(changed('channels'), undefined);
}

/** Records the line's bot, unless another agent has it, which is then returned. The first keeps it across restarts. */
export async function claimBot(
  tx: Tx,
  core: Core,
  key: LineKey,
  botId: string,
  bot: Bot,
): Promise<Agent | undefined> {
  await tx.lock('connections');
  const others = tx.sql.selectFrom('connections').select('agentId').where('agentId', '!=', key.agentId);
  const holder = await others.where('botId', '=', botId).executeTakeFirst();
  const rival = holder && core.agents.find(holder.agentId);

  if (
    rival &&
    !rival.isArchived &&
    rival.definition.channels.some(({ service }) => service === key.service)
  ) {
    // It lets go of the bot that it had, so that two agents can swap theirs.
    await report(tx, core, key, { botId: null });
    return rival;
  }

  await tx.sql.updateTable('connections').set({ botId: null }).where('botId', '=', botId).execute();
  await report(tx, core, key, { botId, botName: bot.name, pairingUrl: bot.pairingUrl ?? null });
  return undefined;
}

export async function cursorOf({ sql }: Reader, botId: string): Promise<string | null> {
  const row = await sql
    .selectFrom('botCursors')
    .select('cursor')
    .where('botId', '=', botId)
    .executeTakeFirst();
  return row?.cursor ?? null;
}

export async function saveCursor(tx: Tx, botId: string, cursor: string): Promise<void> {
  await tx.sql
    .insertInto('botCursors')
    .values({ botId, cursor })
    .onConflict((conflict) => conflict.column('botId').doUpdateSet({ cursor }))
    .execute();
}

/** One for each `CHANNEL` line of each book. */
export async function listConnections(core: Core): Promise<ConnectionView[]> {
  const rows = await core.db.sql.selectFrom('connections').selectAll().execute();

  return core.agents.list().flatMap(({ id: agentId, name: agent, definition }) =>
    definition.channels.map(({ service }) => {
      const row = rows.find((it) => it.agentId === agentId && it.service === service);
      const live = row && isHeld(core, row, core.db.now()) ? row : undefined;
      const bot = row?.botId
        ? { bot: row.botName, pairingUrl: row.pairingUrl }
        : { bot: null, pairingUrl: null };
      const state = { state: live?.state ?? 'off', problem: live?.problem ?? null };
      return { agentId, agent, service, title: TITLES[service], ...state, ...bot };
    }),
  );
}

/** Only an admin can mend a channel. */
export async function channelNeeds(core: Core, user: User): Promise<Need[]> {
  const failed =
    user.role === 'admin' ? (await listConnections(core)).filter(({ state }) => state === 'failed') : [];

  return failed.map(({ agentId, agent, service, title, problem }) =>
    need({
      kind: 'channel',
      id: `${agentId} ${service}`,
      agentId,
      title: `${agent} cannot be reached by ${title}`,
      text: problem ?? '',
      link: '/settings?tab=channels',
    }),
  );
}
