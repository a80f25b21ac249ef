import { isoTime, SECOND_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import type { Database } from '../../db/database.ts';
import type { Delta } from '../chats/events.ts';
import { ChatFeed } from '../chats/feed.ts';
import { replyTo } from '../chats/messages.ts';
import type { ToolCall } from '../chats/tool-calls.ts';
import type { Core } from '../core.ts';
import { REVOKED } from '../people/credentials.ts';
import { Blocked, blockOf } from './ask.ts';
import { awaitEnd } from './await-end.ts';
import { cancel } from './end.ts';
import { hasTurnIn } from './queries.ts';
import type { Turn, TurnView } from './turn.ts';
import { findTurn, viewOfTurn } from './turn.ts';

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

/** A follower's reason when it cannot take another attempt. If none could be made anyway, it is told why instead. */
export const CUT_OFF = new Fault(
  'unavailable',
  'reply_cut_off',
  'The attempt broke off after part of its reply was streamed. Discard that part, and ask again.',
);

const DELETED = new Fault('not-found', 'unknown_chat', 'The chat was deleted before the reply.');

/**
 * Follows a turn, on whichever node, to its reply. If it throws, the turn has ended too: a client that was told
 * "no" will ask again, and must not pay twice. Only a turn that the server's own stop cut off is left to go on.
 */
export async function awaitReply(deps: Core, queued: Turn, follower: Follower): Promise<Reply> {
  const { db } = deps;
  let turn: Turn;
  try {
    turn = await follow(deps, queued, follower);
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

async function follow(deps: Core, queued: Turn, { signal, onTurn, onText, onTool }: Follower): Promise<Turn> {
  const { id, chatId, messageSeq } = queued;
  const feed = new ChatFeed(deps, chatId, messageSeq, {
    event({ type, data }) {
      const subject = type === 'turn' || type === 'tool' ? JSON.parse(data) : undefined;
      if (type === 'tool' && subject.turnId === id) onTool?.(subject);
      if (type === 'turn' && subject.id === id) onTurn?.(subject);
    },
    delta: (delta) => delta.type === 'delta' && delta.turnId === id && onText?.(delta),
    reset() {},
  });

  let obstacle: Fault | undefined;
  const whyStuck = async (turn: Turn): Promise<Fault | undefined> => {
    obstacle = await obstacleTo(deps, turn);
    return obstacle;
  };
  const ended = await awaitEnd(deps, queued, { signal, whyStuck })
    .finally(() => feed.stop())
    .catch(async (error) => {
      if (error !== CUT_OFF) throw error;

      // The last look may have cancelled the turn for its obstacle already.
      await deps.gate.fresh();
      const turn = await findTurn(deps.db, id);
      throw (turn?.state === 'queued' ? await obstacleTo(deps, turn) : obstacle) ?? error;
    });
  if (!ended) throw DELETED;

  // The feed may have been behind, and the follower must know which attempt it was that answered.
  onTurn?.(viewOfTurn(ended));
  signal.throwIfAborted();
  return ended;
}

async function obstacleTo(deps: Core, turn: Turn): Promise<Fault | undefined> {
  if (turn.waitKind === 'budget') {
    return new Blocked('too-many', 'spending_ceiling', turn.waitMessage ?? '', isoTime(turn.resumeAt));
  }
  const block = blockOf(deps, turn.agentId);
  return block && (!block.isLocal || (await isLeftByAll(deps.db, turn))) ? block : undefined;
}

/** Other nodes have had their time, and are not merely busy. */
async function isLeftByAll(db: Database, { readyAt }: Turn): Promise<boolean> {
  if (readyAt === null || db.now() - readyAt < OTHER_NODES_MS) return false;

  return !(await hasTurnIn(db, ['running']));
}
