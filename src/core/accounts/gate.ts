import { isoTime } from '../../base/clock.ts';
import type { Target } from '../../harness/contract.ts';
import { accountOf, type Harnesses } from '../../harness/harnesses.ts';
import type { Agent, Agents } from '../agents/agents.ts';
import type { Settings } from '../settings.ts';
import type { TurnView, WaitingFor } from '../turns/turn.ts';
import { ANY_HARNESS, describeHold, type Hold, type Holds } from './holds.ts';

interface GateDeps {
  agents: Agents;
  harnesses: Harnesses;
  holds: Holds;
  settings: Settings;
}

/** Says whether an agent can run on this node now, and why not. The claim and every explanation go by it. */
export class Gate {
  constructor(private readonly deps: GateDeps) {}

  blockerOf(agentId: string): WaitingFor | null {
    const agent = this.deps.agents.find(agentId);
    if (!agent || agent.isArchived) {
      return wait(
        'archived',
        `The agent's book is gone. Put ${agent?.path ?? 'it'} back, and it will go on.`,
      );
    }
    if (this.deps.settings.current.isPaused) {
      return wait('paused', 'All agents are paused. Run "retinue resume".');
    }
    if (agent.isPaused) return wait('paused', `${agent.name} is paused. Run "retinue resume ${agent.slug}".`);
    if (this.targetOf(agent)) return null;

    const hold = this.#firstHoldToEnd(agent);
    return hold ? wait('hold', describeHold(hold), hold.until) : wait('slot', 'Looking for a harness.');
  }

  /** The first of the agent's harnesses that is not on hold. `model` stands in for that of the very first. */
  targetOf({ definition }: Agent, model: string | null = null): Target | undefined {
    return this.deps.harnesses
      .lineupOf(definition, model)
      .find((target) => !this.deps.holds.on(accountOf(target)));
  }

  /** The view, with the present reason why a queued turn is not running. */
  explain(view: TurnView): TurnView {
    const blocker = view.state === 'queued' ? this.blockerOf(view.agentId) : null;
    return blocker ? { ...view, waitingFor: blocker } : view;
  }

  /** Resolves once it knows of every change that this node has made or heard of. */
  async fresh(): Promise<void> {
    await Promise.all(this.#mirrors().map((mirror) => mirror.fresh()));
  }

  onChange(listener: () => void): void {
    for (const mirror of this.#mirrors()) mirror.onChange(listener);
  }

  #mirrors(): { fresh(): Promise<void>; onChange(listener: () => void): void }[] {
    return [this.deps.agents.mirror, this.deps.holds.mirror, this.deps.settings.mirror];
  }

  #firstHoldToEnd({ definition }: Agent): Hold | undefined {
    const accounts = this.deps.harnesses.lineupOf(definition).map(accountOf);
    const endOf = ({ until }: Hold): number => until ?? Number.MAX_SAFE_INTEGER;

    return (accounts.length > 0 ? accounts : [ANY_HARNESS])
      .flatMap((account) => this.deps.holds.on(account) ?? [])
      .sort((a, b) => endOf(a) - endOf(b))[0];
  }
}

function wait(kind: string, message: string, until: number | null = null): WaitingFor {
  return { kind, message, until: isoTime(until) };
}
