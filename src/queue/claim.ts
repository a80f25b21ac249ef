import { type SelectQueryBuilder, sql } from 'kysely';
import { isoTime, MINUTE_MS } from '../base/clock.ts';
import type { Tx } from '../db/database.ts';
import { hook } from '../db/signals.ts';
import type { Tables } from '../db/tables.ts';
import { advance, changeTurn } from './transition.ts';
import type { Lane, Turn } from './turn.ts';

/** The turn steps aside until then. */
export interface Deferral {
  kind: string;
  message: string;
  until: number;
}

/** Asked before an unattended turn launches. */
export const admission = hook<Turn, Deferral | undefined>('admission');

/** Unattended work that has waited this long gets one slot in every few, however many people are waiting. */
const STARVED_AFTER_MS = MINUTE_MS;
const PEOPLE_IN_A_ROW = 4;

interface ClaimerOptions {
  node: string;
  leaseMs: number;
  /** Whether this node can run the agent now. */
  canRun(agentId: string): boolean;
  /** Limits the claims to these chats. */
  chatIds?: ReadonlySet<string>;
}

/**
 * Chooses what runs next: people before unattended work, and agents in rotation. The rotation is a cursor over
 * the index of ready turns, so a claim costs the same however many are queued.
 */
export class Claimer {
  readonly #cursors: Record<Lane, string> = { person: '', unattended: '', consultation: '' };
  #peopleInARow = 0;
  /** The last claim passed over a turn that was locked. Whoever held it may send no news, so look again soon. */
  didSkipLocked = false;

  constructor(private readonly options: ClaimerOptions) {}

  /**
   * Claims up to `slots` turns, and every consultation. Suspects run one at a time, so that a turn that kills
   * the server cannot take the last attempt of another with it.
   */
  async claim(tx: Tx, slots: number, isSuspectRunning = false): Promise<Turn[]> {
    const claimed: Turn[] = [];
    this.didSkipLocked = false;
    const takesSuspect = (): boolean => !isSuspectRunning && !claimed.some((turn) => turn.isSuspect);

    while (claimed.length < slots) {
      const turn = await this.#nextForSlot(tx, takesSuspect());
      if (!turn) break;

      const deferral = turn.lane === 'unattended' && (await tx.fire(admission, turn)).find(Boolean);
      if (deferral) await defer(tx, turn, deferral);
      else claimed.push(await this.#take(tx, turn));
    }

    for (;;) {
      const consultation = await this.#next(tx, 'consultation', true);
      if (!consultation) return claimed;
      claimed.push(await this.#take(tx, consultation));
    }
  }

  async #nextForSlot(tx: Tx, takesSuspect: boolean): Promise<Turn | undefined> {
    if (this.#peopleInARow >= PEOPLE_IN_A_ROW) {
      const unattended = await this.#next(tx, 'unattended', takesSuspect);
      if (unattended && tx.now - unattended.createdAt >= STARVED_AFTER_MS) return unattended;
      this.#peopleInARow = 0;
    }
    return (await this.#next(tx, 'person', takesSuspect)) ?? this.#next(tx, 'unattended', takesSuspect);
  }

  /** The oldest ready turn of the first runnable agent after the cursor, going round once. */
  async #next(tx: Tx, lane: Lane, takesSuspect: boolean): Promise<Turn | undefined> {
    const start = this.#cursors[lane];
    const { canRun, chatIds } = this.options;

    for (const from of start === '' ? [''] : [start, '']) {
      for (let after = from; ; ) {
        const search = { lane, after, takesSuspect, chatIds };
        const first = await readyTurns(tx, search).executeTakeFirst();
        if (!first) break;

        const turn = canRun(first.agentId) && (await this.#lock(tx, search, first));
        if (turn) return turn;
        after = first.agentId;
      }
    }
    return undefined;
  }

  /** Locks a chat with its turn. Only a head is ever ready, so skipping one cannot reorder its chat. */
  async #lock(tx: Tx, search: Search, first: Turn): Promise<Turn | undefined> {
    if (tx.dialect === 'sqlite') return first;

    const turn = await readyTurns(tx, search)
      .where('turns.agentId', '=', first.agentId)
      .innerJoin('chats', 'chats.id', 'chatId')
      .forNoKeyUpdate()
      .skipLocked()
      .executeTakeFirst();
    this.didSkipLocked ||= !turn;
    return turn;
  }

  #take(tx: Tx, turn: Turn): Promise<Turn> {
    this.#cursors[turn.lane] = turn.agentId;
    if (turn.lane === 'person') this.#peopleInARow++;
    if (turn.lane === 'unattended') this.#peopleInARow = 0;

    // The attempt is counted before it launches, so that one which kills the server is counted too.
    return changeTurn(tx, turn, {
      state: 'running',
      attempts: turn.attempts + 1,
      fence: turn.fence + 1,
      node: this.options.node,
      leaseUntil: tx.now + this.options.leaseMs,
      readyAt: null,
      partialText: null,
      startedAt: turn.startedAt ?? tx.now,
      claimedAt: tx.now,
    });
  }
}

interface Search {
  lane: Lane;
  after: string;
  takesSuspect: boolean;
  chatIds: ReadonlySet<string> | undefined;
}

function readyTurns(
  tx: Tx,
  { lane, after, takesSuspect, chatIds }: Search,
): SelectQueryBuilder<Tables, 'turns', Turn> {
  return (
    tx.sql
      .selectFrom('turns')
      .selectAll('turns')
      // Bound, it would have SQLite plan the query anew each time, to see whether a partial index applies.
      .where('lane', '=', sql.lit(lane))
      .where('turns.agentId', '>', after)
      .where('readyAt', 'is not', null)
      .$if(!takesSuspect, (query) => query.where('isSuspect', '=', 0))
      .$if(!!chatIds, (query) => query.where('chatId', 'in', ['', ...(chatIds ?? [])]))
      .orderBy('turns.agentId')
      .orderBy('readyAt')
      .limit(1)
  );
}

async function defer(tx: Tx, turn: Turn, { kind, message, until }: Deferral): Promise<void> {
  const wait = JSON.stringify({ kind, message, until: isoTime(until) });
  await changeTurn(tx, turn, { wait, readyAt: null, resumeAt: until, isAside: 1 });
  await advance(tx, turn.chatId);
}
