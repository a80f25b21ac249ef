import type { Core } from '../../core/core.ts';
import type { Ability, Attempt, Preparation } from '../../core/runner/ability.ts';
import { authorOf, plansInSight } from '../plans/index.ts';
import { teammatesOf } from '../team/index.ts';
import { commandEffect } from './commands.ts';
import { Sidecar, sweepSidecars } from './sidecar.ts';
import { prepareFolder } from './team-folder.ts';

const SIDECAR_FORMAT = `{"action": "set", "message": "what to do on waking", "cronExpression": "0 9 * * 1-5"}
{"action": "update", "timeoutId": "the plan's id", "message": "..."}
{"action": "cancel", "timeoutId": "the plan's id"}
In place of "cronExpression", give "milliseconds" (a repeating interval of at least 60000) or "startsAt" alone (ISO 8601, a single wake-up). You may add "startsAt", "endsAt", "maxRunCount" and "timeZone". In an update, null clears a field. The commands apply once you have replied.`;

/** A book that was written for Promptbook may lead the agent to these files by itself. */
const NAMES_PLANS_FILE = /messages\/planned|RETINUE_PLANS_FILE/;
const NAMES_TEAM_FOLDER = /messages\/team|team\.json|RETINUE_TEAM_DIR/;

/** Plans and teammates as files. An agent that has our tools, and whose book names neither, gets none. */
export function filesAbility(core: Core): Ability {
  const swept = new Set<string>();

  async function prepareSidecar(attempt: Attempt): Promise<Preparation> {
    const { agent, turn } = attempt;
    let sidecar: Sidecar;
    try {
      if (!swept.has(agent.workspace) || turn.fence > 1) await sweepSidecars(core.db, agent.workspace);
      swept.add(agent.workspace);
      sidecar = new Sidecar(attempt, await plansInSight(core.db, agent));
    } catch (error) {
      core.log.warn(`The plans file of ${agent.slug} could not be written`, error);
      return {};
    }

    return {
      context: `To plan wake-ups, append to "commands" in the JSON file ${sidecar.path}:\n${SIDECAR_FORMAT}`,
      env: { RETINUE_PLANS_FILE: sidecar.path },
      collect: async () =>
        attempt.redactor
          .value(await sidecar.readCommands())
          .map((command) => commandEffect(core, authorOf(attempt), command)),
      dispose: async () => sidecar.remove(),
    };
  }

  return {
    async prepare(attempt) {
      const { agent, capabilities } = attempt;
      const needs = (mention: RegExp): boolean =>
        capabilities.writesFiles && (!capabilities.hasTools || mention.test(agent.definition.instructions));

      const teammates = needs(NAMES_TEAM_FOLDER) ? teammatesOf(core.agents, agent, core.url()) : [];
      return [
        needs(NAMES_PLANS_FILE) ? await prepareSidecar(attempt) : {},
        teammates.length > 0 ? await prepareFolder(attempt, teammates) : {},
      ];
    },
  };
}
