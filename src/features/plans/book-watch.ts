import { Loop } from '../../base/loop.ts';
import type { AgentChange } from '../../core/agents/record.ts';
import type { Core } from '../../core/core.ts';
import type { Tx } from '../../db/database.ts';
import { agentsInAnotherZone, followBook } from './book.ts';
import { needsReview, queueReview } from './review.ts';
import { balancesWithWarnings } from './warnings.ts';
/** Keeps plans in step with books, and logs what an edit deserves a warning for. */
export class BookWatch {
  /** Agents whose edited books may deserve a warning. */
  readonly #edited = new Set<string>();
  readonly #loop: Loop;

  constructor(private readonly core: Core) {
    this.#loop = new Loop('Checking plans against budgets', core, async (signal) => {
      for (const id of this.#edited) if (!signal.aborted && this.#edited.delete(id)) await this.#warn(id);
      return null;
    });
  }

  readonly onChange = async (tx: Tx, { agent, previous }: AgentChange): Promise<void> => {
    if (agent.version === previous?.version) return;

    const { schedules, budgets } = agent.definition;
    if (schedules.length > 0 || budgets.length > 0) this.#edited.add(agent.id);
    if (schedules.length > 0 || previous?.definition.schedules.length) {
      await followBook(tx, agent, this.core.timeZone());
    }
    if (needsReview(agent, previous)) await queueReview(tx, agent.id);
  };

  async start(): Promise<void> {
    const { db, agents, timeZone } = this.core;
    agents.mirror.onChange(this.#loop.wake);
    this.#loop.wake();

    const moved = [...(await agentsInAnotherZone(db, timeZone))];
    await Promise.all(moved.map((id) => db.write((tx) => followBook(tx, agents.require(id), timeZone()))));
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  async #warn(agentId: string): Promise<void> {
    const agent = this.core.agents.find(agentId);
    if (!agent) return;

    for (const { warning } of await balancesWithWarnings(this.core, agent)) {
      if (warning) this.core.log.warn(`${agent.path}: ${warning}`);
    }
  }
}
