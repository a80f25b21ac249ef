import { paragraphs } from '../../base/text.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import type { Ability, Attempt, Preparation } from '../../core/runner/ability.ts';
import type { AvailabilityDeps } from './availability.ts';
import { briefTeammate, describeFinished } from './briefing.ts';
import { consultTool } from './consult.ts';
import { prepareFolder } from '../promptbook/team-folder.ts';
import { teammatesOf } from './teammates.ts';
import { Watcher } from './watcher.ts';

interface TeamDeps extends StoreDeps, AvailabilityDeps {
  url(): string;
}

/** Both sides of a consultation. A turn in the middle of a chain is on both. */
export function teamAbility(deps: TeamDeps): Ability {
  const { db, agents } = deps;
  const watcher = new Watcher(deps);

  async function prepareCaller(attempt: Attempt): Promise<Preparation> {
    const { agent, turn, target } = attempt;
    const teammates = teammatesOf(agents, agent, deps.url());
    if (teammates.length === 0) return {};

    const finished = turn.fence > 1 && (await describeFinished(db, agents, turn));
    const canWriteFiles = target.name !== 'api' || attempt.hasTools;
    const folder = canWriteFiles ? await prepareFolder(attempt, teammates) : {};

    return {
      ...folder,
      tools: teammates.map((teammate) => consultTool(deps, watcher, teammate)),
      context: paragraphs(folder.context, finished),
    };
  }

  return {
    async prepare(attempt) {
      const { parentId } = attempt.turn;
      const asTeammate = parentId ? await briefTeammate(db, agents, parentId) : {};
      const asCaller = await prepareCaller(attempt);

      return { ...asTeammate, ...asCaller, context: paragraphs(asTeammate.context, asCaller.context) };
    },
  };
}
