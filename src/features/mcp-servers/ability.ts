import { paragraphs } from '../../base/text.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import type { Ability } from '../../core/runner/ability.ts';
import type { Pool } from './pool.ts';

export function serversAbility(core: Core, pool: Pool): Ability {
  /** What the servers said of their own use, when the agent's attempt was prepared. */
  const guidance = new WeakMap<Agent, string>();

  return {
    instructions: async (agent) => guidance.get(agent) ?? '',

    async prepare(attempt) {
      const { mcpServers } = attempt.agent.definition;
      if (mcpServers.length === 0 || !attempt.target.model.hasTools) return {};

      const { prepareServer } = await import('./prepare.ts');
      const prepared = await Promise.all(
        mcpServers.map((server) => prepareServer(core, pool, attempt, server)),
      );
      guidance.set(attempt.agent, paragraphs(...prepared.map(({ instructions }) => instructions)));
      return prepared;
    },
  };
}
