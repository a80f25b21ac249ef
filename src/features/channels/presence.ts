import { Loop } from '../../base/loop.ts';
import { withLocalTimes } from '../../base/time-zone.ts';
import { openMessagesOf } from '../../core/turns/queries.ts';
import { lockTurn, type Turn, viewOfTurn } from '../../core/turns/turn.ts';
import { type Binding, bindingOf } from './bindings.ts';
import { findDraft, saveDraft } from './drafts.ts';
import { tell } from './letters.ts';
import { showWriting } from './live-reply.ts';
import { personWhere } from './pairings.ts';
import type { Station } from './station.ts';

/** Other waits end by themselves within moments. */
const WORTH_TELLING = ['hold', 'outage', 'paused', 'budget', 'approval'];

/** Shows at each place what is becoming of its messages: that a reply is being written, or why none is. */
export class Presence {
  readonly #loop: Loop;
  readonly #writing = new Map<string, { ended: AbortController; done: Promise<void> }>();

  constructor(private readonly station: Station) {
    this.#loop = new Loop('Following the turns of a channel', station.core, () => this.#round());
  }

  wake(): void {
    this.#loop.wake();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    for (const { ended } of this.#writing.values()) ended.abort();
    await Promise.all([...this.#writing.values()].map(({ done }) => done));
  }

  async #round(): Promise<number | null> {
    const { core, agentId, botId } = this.station;
    const working = new Set<string>();

    for (const turn of await openMessagesOf(core.db, agentId)) {
      const binding = await bindingOf(core.db, turn.chatId);
      if (binding?.botId !== botId) continue;

      if (turn.state === 'running' && !turn.waitKind) {
        working.add(turn.id);
        if (!this.#writing.has(turn.id)) this.#follow(turn, binding);
      } else {
        await this.#explain(turn, binding);
      }
    }

    for (const [id, { ended }] of this.#writing) if (!working.has(id)) ended.abort();
    return core.db.sweepMs;
  }

  #follow(turn: Turn, binding: Binding): void {
    const ended = new AbortController();
    const done = showWriting(this.station, turn, binding, ended.signal).finally(() => {
      this.#writing.delete(turn.id);
      // The turn may have gone on meanwhile.
      if (ended.signal.aborted) this.#loop.wake();
    });
    this.#writing.set(turn.id, { ended, done });
  }

  async #explain(turn: Turn, binding: Binding): Promise<void> {
    const { db, gate, timeZone } = this.station.core;
    const wait = gate.explain(viewOfTurn(turn)).waitingFor;
    if (!wait || !WORTH_TELLING.includes(wait.kind) || (await findDraft(db, turn.id))?.toldWait === wait.kind)
      return;

    // An admin is sent the request itself.
    const reader = binding.pairingId ? await personWhere(db, { id: binding.pairingId }) : undefined;
    if (wait.kind === 'approval' && reader?.user.role === 'admin') return;

    const why = withLocalTimes(wait.message, reader?.user.timeZone ?? timeZone());
    await db.write(async (tx) => {
      if ((await lockTurn(tx, turn.id))?.endedAt !== null) return;
      await saveDraft(tx, turn.id, { toldWait: wait.kind });
      await tell(tx, binding, `Your message is kept, and will be answered. ${why}`);
    });
  }
}
