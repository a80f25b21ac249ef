import { isoTime } from '../../base/clock.ts';
import type { Target } from '../../harness/contract.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import type { Agent, Agents } from '../agents/agents.ts';
import type { Settings } from '../settings.ts';
import type { TurnView, WaitingFor } from '../turns/turn.ts';
import { ANY_HARNESS, byEnd, describeHold, type Hold, type Holds } from './holds.ts';
import type { Outages } from './outages.ts';
import { covers, modelScopeOf } from './scope.ts';

interface GateDeps {
  agents: Agents;
  harnesses: Harnesses;
  holds: Holds;
  outages: Outages;
  settings: Settings;
}

/** Says whether an agent can run on this node now, and why not. The claim and every explanation go by it. */
export class Gate {
  constructor(private readonly deps: GateDeps) {}

  /** `model` is one that a plan asks for in place of the agent's own. */
  blockerOf(agentId: string, model: string | null = null): WaitingFor | null {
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
    if (this.#unheld(agent, model).length > 0) return null;

    const hold = this.#firstHoldToEnd(agent, model);
    return hold ? wait('hold', describeHold(hold), hold.until) : wait('slot', 'Looking for a harness.');
  }

  /** The first of the agent's harnesses that is neither on hold nor down, or else one that is only down. */
  targetOf(agent: Agent, model: string | null = null): Target | undefined {
    return this.deps.outages.choose(this.#unheld(agent, model));
  }

  /** Those that could answer now in place of one that has just failed. */
  fallbacksFor(failed: Target, agent: Agent, model: string | null): Target[] {
    return this.#unheld(agent, model).filter(
      (target) => !covers(modelScopeOf(failed), target) && !this.deps.outages.isDown(target),
    );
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
    const { agents, holds, outages, settings } = this.deps;
    return [agents.mirror, holds.mirror, outages.mirror, settings.mirror];
  }

  #unheld({ definition }: Agent, model: string | null): Target[] {
    return this.deps.harnesses
      .lineupOf(definition, model)
      .filter((target) => !this.deps.holds.against(target));
  }

  #firstHoldToEnd({ definition }: Agent, model: string | null): Hold | undefined {
    const { harnesses, holds } = this.deps;
    const lineup = harnesses.lineupOf(definition, model);
    if (lineup.length === 0) return holds.on(ANY_HARNESS);

    return lineup.flatMap((target) => holds.against(target) ?? []).sort(byEnd)[0];
  }
}

function wait(kind: string, message: string, until: number | null = null): WaitingFor {
  return { kind, message, until: isoTime(until) };
}
