import { Fault } from '../../base/errors.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { createChat, goalChatOf } from '../../core/chats/chats.ts';
import type { Core } from '../../core/core.ts';
import { ensureAdmin } from '../../core/people/users.ts';
import { blockOf } from '../../core/turns/ask.ts';
import { awaitEnd } from '../../core/turns/await-end.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import { listTurns, turnsById } from '../../core/turns/queries.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Case } from './case.ts';

/** A case whose agents keep handing work to each other is stopped here. */
const MAX_TURNS = 200;

/** Sends a case's messages, each once all that the last one led to has ended. Throws a `Fault` if that cannot be. */
export async function converse(
  core: Core,
  agent: Agent,
  { say, wake }: Case,
  signal: AbortSignal,
): Promise<void> {
  const { db } = core;
  const user = await ensureAdmin(db);
  const chat = await db.write((tx) =>
    wake ? goalChatOf(tx, agent.id) : createChat(tx, { agentId: agent.id, kind: 'user', ownerId: user.id }),
  );

  for (const text of say ?? [wake ?? '']) {
    await db.write((tx) =>
      enqueue(tx, wake ? { chat, text, source: 'wake-up' } : { chat, text, source: 'person', user }),
    );
    await awaitRest(core, signal);
    if ((await turnsOn(core)).some(({ chatId, state }) => chatId === chat.id && state !== 'answered')) return;
  }
}

/** All of a stage's turns, oldest first. */
export async function turnsOn({ db }: Core): Promise<Turn[]> {
  const { items } = await listTurns(db, {}, { limit: MAX_TURNS + 1 });
  const turns = await turnsById(
    db,
    items.map(({ id }) => id),
  );
  return [...turns.values()].sort((a, b) => a.createdAt - b.createdAt || a.position - b.position);
}

async function awaitRest(core: Core, signal: AbortSignal): Promise<void> {
  const whyStuck = ({ agentId, waitKind, waitMessage }: Turn): Fault | undefined => {
    if (waitKind !== 'budget' && waitKind !== 'outage') return blockOf(core, agentId);
    // No admin can let a turn on a stage go on.
    return new Fault(
      'unavailable',
      waitKind,
      (waitMessage ?? '').replace(/ (?:This turn stopped|It goes on when) .*/, ''),
    );
  };

  for (;;) {
    const turns = await turnsOn(core);
    if (turns.length > MAX_TURNS) {
      throw new Fault(
        'too-many',
        'too_many_turns',
        `It was stopped after ${MAX_TURNS} turns. Look for a loop among its teammates.`,
      );
    }

    // The newest, since an older one may be waiting for it.
    const open = turns.findLast(({ endedAt }) => endedAt === null);
    if (!open) return;
    await awaitEnd(core, open, { signal, whyStuck });
  }
}
