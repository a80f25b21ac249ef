import { sql } from 'kysely';
import { REVOKED } from '../people/credentials.ts';
import { SECOND_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { Loop } from '../../base/loop.ts';
import type { Delta } from '../chats/events.ts';
import { ChatFeed } from '../chats/feed.ts';
import type { ToolCall } from '../chats/tool-calls.ts';
import type { Database } from '../../db/database.ts';
import type { HttpDeps } from '../core.ts';
import type { HttpContext } from '../../http/route.ts';
import { cancel } from './end.ts';
import { findTurn, type Turn, type TurnView } from './turn.ts';
import { blockOf } from './ask.ts';

/** A pause or a hold is no event of the chat, so a queued turn is looked at this often. */
const LOOK_MS = SECOND_MS;
/** How long other nodes get to take a turn that this one cannot run. */
const OTHER_NODES_MS = 30 * SECOND_MS;

export interface Reply {
  turn: Turn;
  text: string;
}

interface Follower {
  /** Aborted, with a `Fault` as its reason, when the reply is no longer wanted. */
  signal: AbortSignal;
  onTurn?(turn: TurnView): void;
  onText?(delta: Delta): void;
  onTool?(call: ToolCall): void;
}

const HUNG_UP = new Fault('unavailable', 'client_gone', 'The client hung up before the reply.');
const DELETED = new Fault('not-found', 'unknown_chat', 'The chat was deleted before the reply.');

export function hangUpOf(c: HttpContext): AbortSignal {
  const controller = new AbortController();
  const { outgoing } = c.env;

  if (outgoing.destroyed) controller.abort(HUNG_UP);
  else outgoing.once('close', () => controller.abort(HUNG_UP));
  return controller.signal;
}

/**
 * Follows a turn, on whichever node, to its reply. If it throws, the turn has ended too: a client that was told
 * "no" will ask again, and must not pay twice. Only a turn that the server's own stop cut off is left to go on.
 */
export async function awaitReply(deps: HttpDeps, queued: Turn, follower: Follower): Promise<Reply> {
  const { db } = deps;
  let turn: Turn;
  try {
    turn = await awaitEnd(deps, queued, follower);
  } catch (error) {
    if (!(error instanceof Fault) || deps.worker.isStopping) throw error;

    const { code, message } = error;
    const ended = await db.write((tx) => cancel(tx, queued.id, { code, message }));
    if (ended?.state !== 'answered' || follower.signal.aborted) throw error;
    turn = ended;
  }

  if (turn.state === 'answered') return { turn, text: await replyTo(db, turn) };
  if (turn.errorCode === REVOKED.code) throw REVOKED;
  throw new Fault('unavailable', `turn_${turn.state}`, turn.errorMessage ?? `The turn ${turn.state}.`);
}

export async function replyTo(db: Database, { chatId, position }: Turn): Promise<string> {
  const reply = await db.sql
    .selectFrom('messages')
    .select('text')
    .where((eb) => eb.and({ chatId, position, role: 'agent' as const }))
    .executeTakeFirst();
  if (!reply) throw DELETED;
  return reply.text;
}

async function awaitEnd(deps: HttpDeps, { id, chatId, messageSeq }: Turn, follower: Follower): Promise<Turn> {
  const { db } = deps;
  const { signal } = follower;
  signal.throwIfAborted();

  let settle: (outcome: Turn | Fault) => void;
  const outcome = new Promise<Turn | Fault>((resolve) => {
    settle = resolve;
  });
  const giveUp = (): void => settle(signal.reason);
  signal.addEventListener('abort', giveUp);

  const look = new Loop('Waiting for a reply', deps, async () => {
    const turn = await findTurn(db, id);
    if (!turn || turn.endedAt !== null) settle(turn ?? DELETED);
    if (turn?.state !== 'queued') return null;

    const block = blockOf(deps, turn.agentId);
    if (block && (!block.isLocal || (await isLeftByAll(db, turn)))) settle(block);
    return LOOK_MS;
  });

  const feed = new ChatFeed(deps, chatId, messageSeq, {
    event({ type, data }) {
      const subject = type === 'turn' || type === 'tool' ? JSON.parse(data) : undefined;
      if (type === 'tool' && subject.turnId === id) follower.onTool?.(subject);
      if (type !== 'turn' || subject.id !== id) return;

      follower.onTurn?.(subject);
      if (subject.state !== 'running') look.wake();
    },
    delta: (delta) => delta.type === 'delta' && delta.turnId === id && follower.onText?.(delta),
    reset: look.wake,
  });
  look.wake();

  const ended = await outcome;
  signal.removeEventListener('abort', giveUp);
  await Promise.all([feed.stop(), look.stop()]);
  if (ended instanceof Fault) throw ended;
  return ended;
}

/** Other nodes have had their time, and are not merely busy. */
async function isLeftByAll(db: Database, { readyAt }: Turn): Promise<boolean> {
  if (readyAt === null || db.now() - readyAt < OTHER_NODES_MS) return false;

  const running = db.sql.selectFrom('turns').select('id').where('state', '=', sql.lit('running')).limit(1);
  return !(await running.executeTakeFirst());
}
