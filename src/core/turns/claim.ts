import { MINUTE_MS } from '../../base/clock.ts';
import type { Tx } from '../../db/database.ts';
import type { Lease } from '../../db/lease.ts';
import { hook } from '../../db/signals.ts';
import {
  type Filter,
  lockOldest,
  oldestOf,
  type ReadyTurns,
  type Rota,
  readRota,
  readyTurns,
} from './ready.ts';
import { deepestRunning } from './task.ts';
import { advance, changeTurn } from './transition.ts';
import type { Lane, Turn } from './turn.ts';

/** The turn steps aside until then. */
export interface Deferral {
  /** By default, a budget is the cause. */
  kind?: 'batch';
  message: string;
  until: number;
}

export const turnDeferred = hook<Turn>('turn-deferred');

/** Unattended work that has waited this long gets one slot in every few, however many people are waiting. */
const STARVED_AFTER_MS = MINUTE_MS;
const PEOPLE_IN_A_ROW = 4;
const SKIPPED_AT_ONCE = 500;

interface ClaimerOptions {
  node: string;
  lease: Lease;
  /** Whether this node can run the agent now, on its own model or on the one that is named. */
  canRun(agentId: string, model?: string): boolean;
  /** Asked before an unattended turn launches. */
  admit(tx: Tx, turn: Turn): Promise<Deferral | undefined>;
  /** Limits the claims to these chats. */
  chatIds?: ReadonlySet<string>;
}

/** What a node can take on. */
interface Room {
  slots: number;
  /** Of the slots in use, those that unattended work holds. It keeps no person waiting. */
  heldUnattended?: number;
  isSuspectRunning?: boolean;
  /** How many more consultations may run side by side. */
  consultations: number;
  /** Takes only the consultations that these turns wait for. */
  onlyAskedBy?: string[];
}

/**
 * Chooses what runs next: people before unattended work, and agents in rotation. The rotation is a cursor over
 * the index of ready turns, so a claim costs the same however many are queued.
 */
export class Claimer {
  readonly #cursors: Record<Lane, string> = { person: '', unattended: '', consultation: '' };
  #rota: Rota | undefined;
  #claimed: Turn[] = [];
  #peopleInARow = 0;
  /** The last claim passed over a turn that was locked. Whoever held it may send no news, so look again soon. */
  didSkipLocked = false;

  constructor(private readonly options: ClaimerOptions) {}

  /** The last claim ended by finding nothing ready, so a slot that comes free has no use until there is news. */
  get didEmptyQueue(): boolean {
    return !!this.#rota && Object.values(this.#rota).every((agentId) => !agentId);
  }

  /** Whether the last claim took this turn, which was then ready. News of that can come after the claim. */
  hasTaken({ id, fence }: Pick<Turn, 'id' | 'fence'>): boolean {
    return this.#claimed.some((turn) => turn.id === id && turn.fence > fence);
  }

  /** Claims turns for the free slots, and consultations, which have room of their own. */
  async claim(
    tx: Tx,
    { slots, heldUnattended = 0, isSuspectRunning = false, consultations, onlyAskedBy }: Room,
  ): Promise<Turn[]> {
    const claimed: Turn[] = [];
    this.#claimed = claimed;
    this.#rota = undefined;
    this.didSkipLocked = false;

    const hasRoomForPerson = (): boolean =>
      claimed.filter(({ lane }) => lane === 'person').length < slots + heldUnattended;

    while (hasRoomForPerson()) {
      // One at a time, so that a turn that kills the server cannot take the last attempt of another with it.
      const skipsSuspects = isSuspectRunning || claimed.some((turn) => turn.isSuspect);
      const turn =
        claimed.length < slots
          ? await this.#nextForSlot(tx, { skipsSuspects })
          : await this.#next(tx, 'person', { skipsSuspects });
      if (!turn) break;

      const deferral = turn.lane === 'unattended' && (await this.options.admit(tx, turn));
      if (deferral) await defer(tx, turn, deferral);
      else claimed.push(await this.#take(tx, turn));
    }

    // With no room left, each chain still goes on along one path. So callers that wait can never starve each other.
    for (let room = consultations; ; room--) {
      const parentIds =
        room > 0 ? onlyAskedBy : (await deepestRunning(tx)).filter((id) => onlyAskedBy?.includes(id) ?? true);
      const consultation = await this.#next(tx, 'consultation', { parentIds });
      if (!consultation) return claimed;
      claimed.push(await this.#take(tx, consultation));
    }
  }

  async #nextForSlot(tx: Tx, filter: Filter): Promise<Turn | undefined> {
    if (this.#peopleInARow >= PEOPLE_IN_A_ROW) {
      const unattended = await this.#next(tx, 'unattended', filter);
      if (unattended && tx.now - unattended.createdAt >= STARVED_AFTER_MS) return unattended;
      this.#peopleInARow = 0;
    }
    return (await this.#next(tx, 'person', filter)) ?? this.#next(tx, 'unattended', filter);
  }

  /** The oldest ready turn of the first runnable agent after the cursor, going round once. */
  async #next(tx: Tx, lane: Lane, filter: Filter): Promise<Turn | undefined> {
    this.#rota ??= await readRota(tx, this.#cursors);
    const due = this.#rota[lane];
    if (!due) return undefined;

    // Whatever comes of this look changes what is ready.
    this.#rota = undefined;
    const { canRun, chatIds } = this.options;
    const isPlain = !chatIds && !filter.skipsSuspects && !filter.parentIds && canRun(due);
    return (isPlain && (await lockOldest(tx, lane, due))) || this.#search(tx, lane, filter);
  }

  /** The same, past agents that cannot run and turns that are filtered out or locked. */
  async #search(tx: Tx, lane: Lane, filter: Filter): Promise<Turn | undefined> {
    const start = this.#cursors[lane];
    const { canRun, chatIds } = this.options;

    for (const from of start === '' ? [''] : [start, '']) {
      // Nearly always the first will do. Behind one that cannot run there may be a thousand more.
      for (let after = from, limit = 1; ; limit = SKIPPED_AT_ONCE) {
        const ready = readyTurns(tx.sql, lane, { ...filter, chatIds });
        const rows = await ready
          .select('turns.agentId')
          .where('turns.agentId', '>', after)
          .limit(limit)
          .execute();

        for (const agentId of new Set(rows.map((row) => row.agentId))) {
          const turn = canRun(agentId) && (await this.#lockOldest(tx, ready, agentId));
          if (turn) return turn;
          after = agentId;
        }
        if (rows.length < limit) break;
      }
    }
    return this.#nextOnOtherModel(tx, readyTurns(tx.sql, lane, { ...filter, chatIds }));
  }

  /** A hold on an agent's own model does not stop a plan that names another. */
  async #nextOnOtherModel(tx: Tx, ready: ReadyTurns): Promise<Turn | undefined> {
    const asked = await ready
      .clearOrderBy()
      .select(['turns.agentId', 'askedModel'])
      .distinct()
      .where('askedModel', 'is not', null)
      .execute();

    for (const { agentId, askedModel } of asked) {
      if (askedModel === null || !this.options.canRun(agentId, askedModel)) continue;
      const turn = await this.#lockOldest(tx, ready.where('askedModel', '=', askedModel), agentId);
      if (turn) return turn;
    }
    return undefined;
  }

  async #lockOldest(tx: Tx, ready: ReadyTurns, agentId: string): Promise<Turn | undefined> {
    const turn = await oldestOf(ready, agentId, tx.dialect).executeTakeFirst();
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
      leaseUntil: this.options.lease.from(tx.now),
      readyAt: null,
      partialText: null,
      startedAt: turn.startedAt ?? tx.now,
      claimedAt: tx.now,
    });
  }
}

async function defer(tx: Tx, turn: Turn, { kind, message, until }: Deferral): Promise<void> {
  const deferred = await changeTurn(tx, turn, {
    waitKind: kind ?? 'budget',
    waitMessage: message,
    readyAt: null,
    resumeAt: until,
    restingSince: tx.now,
    isAside: 1,
  });
  await tx.fire(turnDeferred, deferred);
  await advance(tx, turn);
}
