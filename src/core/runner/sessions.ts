import { type CancelTimer, type Clock, MINUTE_MS } from '../../base/clock.ts';
import type { Logger } from '../../base/logger.ts';
import type { Session } from '../../harness/contract.ts';
import type { Gateway } from '../../harness/gateway/gateway.ts';
import type { Chat } from '../chats/chats.ts';
import { hashOf, newSecret } from '../people/credentials.ts';
import type { LiveAttempt } from './live-attempt.ts';

const WARM_SESSIONS = 8;
const WARM_MS = 10 * MINUTE_MS;

/** A session with the token that its process was started with. */
export interface Seat {
  session: Session;
  gateway: Gateway;
  tokenHash: string;
}

interface WarmSeat extends Seat {
  /** All that must be as it was for the session to serve another turn. */
  key: string;
  kind: Chat['kind'];
  cancelTimer: CancelTimer;
}

/** The harness sessions of this node: those in use, whose tokens work, and those kept warm, whose tokens do not. */
export class Sessions {
  readonly #attempts = new Map<string, LiveAttempt>();
  /** By chat, least recently used first. */
  readonly #warm = new Map<string, WarmSeat>();
  readonly #closing = new Map<string, Promise<void>>();

  constructor(private readonly deps: { clock: Clock; log: Logger }) {}

  /** The running attempt that a turn token stands for. */
  attemptOf(token: string): LiveAttempt | undefined {
    const attempt = this.#attempts.get(hashOf(token));
    return attempt?.signal.aborted ? undefined : attempt;
  }

  attemptIn(workspace: string): LiveAttempt | undefined {
    return [...this.#attempts.values()].find(
      ({ agent, signal }) => agent.workspace === workspace && !signal.aborted,
    );
  }

  /** The chat's warm session if its key still holds, and otherwise a new one. */
  async take(
    attempt: LiveAttempt,
    key: () => string,
    open: (token: string) => Omit<Seat, 'tokenHash'>,
  ): Promise<Seat> {
    // Only the thread of people is kept warm, and the others must leave its session alone.
    const chatId = attempt.turn.thread ? '' : attempt.chat.id;
    const warm = this.#warm.get(chatId);
    let seat = warm?.session.isWarm && warm.key === key() ? this.#remove(chatId) : undefined;

    if (!seat) {
      // A harness may refuse to resume a conversation while its earlier process lives.
      this.#evict(chatId);
      await this.#closing.get(chatId);

      const token = newSecret();
      seat = { ...open(token), tokenHash: hashOf(token) };
    }
    this.#attempts.set(seat.tokenHash, attempt);
    return seat;
  }

  /** Keeps the session for the chat's next turn. */
  keep({ id: chatId, kind }: Chat, seat: Seat, key: string): void {
    this.#attempts.delete(seat.tokenHash);
    const cancelTimer = this.deps.clock.after(WARM_MS, () => this.#evict(chatId));
    this.#warm.set(chatId, { ...seat, key, kind, cancelTimer });

    if (this.#warm.size <= WARM_SESSIONS) return;

    // One fan-out of consultations must not push out the chats of people.
    const seats = [...this.#warm];
    const [leastUseful] = seats.find(([, warm]) => warm.kind === 'team') ?? seats[0] ?? [];
    if (leastUseful) this.#evict(leastUseful);
  }

  async close({ session, gateway, tokenHash }: Seat): Promise<void> {
    this.#attempts.delete(tokenHash);
    await session.close().catch((error) => this.deps.log.error('A harness could not be closed', error));
    gateway.close();
  }

  stop(): Promise<void> {
    return this.closeIn([...this.#warm.keys()]);
  }

  /** Closes the warm sessions of these chats. */
  async closeIn(chatIds: string[]): Promise<void> {
    for (const chatId of chatIds) this.#evict(chatId);
    await Promise.all(this.#closing.values());
  }

  #remove(chatId: string): Seat | undefined {
    const seat = this.#warm.get(chatId);
    seat?.cancelTimer();
    this.#warm.delete(chatId);
    return seat;
  }

  #evict(chatId: string): void {
    const seat = this.#remove(chatId);
    if (seat) {
      this.#closing.set(
        chatId,
        this.close(seat).finally(() => this.#closing.delete(chatId)),
      );
    }
  }
}
