import { SECOND_MS } from '../../base/clock.ts';
import type { Fault } from '../../base/errors.ts';
import { Loop } from '../../base/loop.ts';
import type { Tx } from '../../db/database.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { reconnected } from '../../db/signals.ts';
import { unlessAborted } from '../../process/abortable.ts';
import type { Gate } from '../accounts/gate.ts';
import { holdsChanged } from '../accounts/holds.ts';
import { agentsChanged } from '../agents/agents.ts';
import { eventsOf } from '../chats/events.ts';
import { settingsChanged } from '../settings.ts';
import { cancel } from './end.ts';
import type { Turn } from './turn.ts';
import { findTurn, lockTurn } from './turn.ts';

/** A pause or a hold on another node is not always news, so a queued turn is looked at this often. */
const LOOK_MS = SECOND_MS;

interface Wait {
  signal: AbortSignal;
  /** Asked while the turn is queued. Says why it is not worth waiting for, if so. */
  whyStuck(turn: Turn): Promise<Fault | undefined> | Fault | undefined;
}

/**
 * Follows a turn to its end, on whichever node it runs. Gives nothing if its chat was deleted. Throws the signal's
 * reason, or the fault that `whyStuck` gave, after cancelling the turn with it.
 */
export async function awaitEnd(
  deps: StoreDeps & { gate: Gate },
  { id, chatId }: Turn,
  { signal, whyStuck }: Wait,
): Promise<Turn | undefined> {
  const { db, gate } = deps;
  const cleanUps: (() => unknown)[] = [];

  const following = new Promise<Turn | undefined>((resolve, reject) => {
    const look = new Loop('Waiting for a turn', deps, async () => {
      await gate.fresh();
      const turn = await findTurn(db, id);
      if (turn?.endedAt !== null) resolve(turn);
      if (turn?.state !== 'queued') return db.sweepMs;

      const fault = await whyStuck(turn);
      if (fault && (await db.write((tx) => cancelIfQueued(tx, id, fault)))) reject(fault);
      return LOOK_MS;
    });

    cleanUps.push(
      db.subscribe(eventsOf(chatId), (event) => (event?.type ?? 'turn') === 'turn' && look.wake()),
      ...[reconnected, agentsChanged, holdsChanged, settingsChanged].map((news) =>
        db.subscribe(news, look.wake),
      ),
      () => look.stop(),
    );
    look.wake();
  });

  try {
    return await unlessAborted(following, signal);
  } finally {
    await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
  }
}

async function cancelIfQueued(tx: Tx, id: string, { code, message }: Fault): Promise<boolean> {
  const isQueued = (await lockTurn(tx, id))?.state === 'queued';
  if (isQueued) await cancel(tx, id, { code, message });
  return isQueued;
}
