import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { Database } from '../../db/database.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { topic } from '../../db/signals.ts';
import type { Reader } from '../../db/tables.ts';
import { turnsWaitingFor } from '../turns/queries.ts';
import { endRest, turnResting } from '../turns/transition.ts';
import type { Turn } from '../turns/turn.ts';

// The unattended turns that wait for an outage to end.

export const OutageView = z
  .object({
    harness: z.string(),
    model: z.string().nullable(),
    turns: z.int().describe('How many wait for it. More may be queued behind them'),
    message: z.string(),
    until: z.iso.datetime().describe('When it is next tried'),
  })
  .meta({ id: 'Outage' });
export type OutageView = z.infer<typeof OutageView>;

type Answerer = Pick<Turn, 'harness' | 'model'>;

function modelOf({ harness, model }: Answerer): string {
  return JSON.stringify([harness, model]);
}

const modelAnswered = topic<string>('model-answered');

/** Once a model answers any turn, those that wait for it need not sit out their wait. */
export class OutageWatch {
  readonly #loop: Loop;
  readonly #answering = new Set<string>();
  /** Spares the usual answer a query. */
  #mayAnyWait = true;

  constructor(private readonly deps: StoreDeps) {
    this.#loop = new Loop('Ending outages', deps, () => this.#round());
    deps.db.subscribe(turnResting, () => {
      this.#mayAnyWait = true;
    });
    deps.db.subscribe(modelAnswered, (model) => {
      if (model) this.#answering.add(model);
      this.#loop.wake();
    });
  }

  answered(answerer: Answerer): void {
    if (this.#mayAnyWait) this.deps.db.broadcast(modelAnswered, modelOf(answerer));
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  async #round(): Promise<null> {
    const models = [...this.#answering];
    this.#answering.clear();

    this.#mayAnyWait = false;
    const waiting = await turnsWaitingFor(this.deps.db, 'outage');
    this.#mayAnyWait ||= waiting.length > 0;

    await tryNow(
      this.deps.db,
      waiting.filter((turn) => models.includes(modelOf(turn))),
    );
    return null;
  }
}

/** Cuts their waits short. */
export async function tryNow(db: Database, turns: { id: string; resumeAt: number }[]): Promise<void> {
  for (const turn of turns) await db.write((tx) => endRest(tx, turn));
}

export async function outagesOf(reader: Reader): Promise<OutageView[]> {
  const outages = new Map<string, OutageView>();

  for (const turn of await turnsWaitingFor(reader, 'outage')) {
    const { harness, model, resumeAt } = turn;
    const message = turn.waitMessage ?? '';
    const first = { harness: harness ?? '', model, turns: 0, message, until: isoTime(resumeAt) };

    const outage = outages.get(modelOf(turn)) ?? first;
    outages.set(modelOf(turn), { ...outage, turns: outage.turns + 1 });
  }
  return [...outages.values()];
}
