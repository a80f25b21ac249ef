import type { Core } from '../../core/core.ts';
import type { Ability, Attempt, Preparation } from '../../core/runner/ability.ts';
import { briefTeammate, describeFinished } from './briefing.ts';
import { consultTool } from './consult.ts';
import { delegateTool } from './delegate.ts';
import { teammatesOf } from './teammates.ts';
/** Both sides of a consultation or a delegation. A turn in the middle of a chain is on both. */
export function teamAbility(core: Core): Ability {
  const { db, agents } = core;

  async function prepareCaller({ agent, turn }: Attempt): Promise<Preparation> {
    const teammates = teammatesOf(agents, agent, core.url());
    if (teammates.length === 0) return {};

    return {
      tools: [
        ...teammates.map((teammate) => consultTool(core, teammate)),
        // Whoever waits for this very reply, an agent or a program, would never see the sequel.
        ...(turn.parentId || turn.replyFormat ? [] : [delegateTool(core, teammates)]),
      ],
      context: turn.fence > 1 ? await describeFinished(db, agents, turn) : '',
    };
  }

  return {
    prepare: async (attempt) => [await briefTeammate(db, agents, attempt), await prepareCaller(attempt)],
  };
}
