import { existsSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Agent } from '../../core/agents/agents.ts';
import type { Eraser } from '../../core/agents/erase.ts';
import type { Core } from '../../core/core.ts';
import { inSpaceOf } from '../../core/people/space.ts';
import { activeChangesOf, type Change, hasCommits, titleOf } from './changes/change.ts';
import type { Checkouts } from './checkouts/checkouts.ts';
import { checkoutsOfAgent } from './checkouts/record.ts';
import { projectNames, projectOf, REPOSITORIES } from './folder.ts';
import { type Runtimes, SERVED } from './runtimes.ts';

/** Names the code that would go with an agent. */
export function projectsEraser(core: Core, checkouts: Checkouts, runtimes: Runtimes): Eraser {
  /** After a crash, a checkout may hold work that is not yet a change. */
  async function unrecorded(agent: Agent): Promise<string[]> {
    const losses: string[] = [];
    for (const row of await checkoutsOfAgent(core.db, agent.id)) {
      const branches = await checkouts.recordAt(projectOf(core, row), row.path).catch(() => undefined);
      if (branches?.length !== 0) losses.push(`The checkout ${row.path} has work that could not be read.`);
    }
    return losses;
  }

  return {
    folders: [REPOSITORIES, SERVED],
    erase: (agent) => runtimes.endAllOf(agent.id),

    async lossesOf(agent) {
      const unread = await unrecorded(agent);
      const changes = await activeChangesOf(core.db, agent.id);
      const folders = spacesOf(agent).flatMap((space) =>
        projectNames(space).map(
          (name) => `The project ${name} is in ${space.memberId ? "a member's" : 'its'} workspace.`,
        ),
      );
      return [...new Set([...changes.map(lossOf), ...unread, ...folders])];
    },
  };
}

/** One that was taken or published is named too, since it may have had commits since. */
function lossOf(change: Change): string {
  const { branch, project, head, uncommitted } = change;
  const state = hasCommits(change) ? `is not merged${uncommitted ? ', and has' : ''}` : 'has';
  return `The branch ${branch} of ${project} (“${titleOf(change)}”, at ${head.slice(0, 10)}) ${state}${uncommitted ? ' uncommitted work' : ''}.`;
}

function spacesOf(agent: Agent): Agent[] {
  const dir = dirname(agent.workspace);
  const names = existsSync(dir) ? readdirSync(dir).map((name) => name.split('@')) : [];
  return names.flatMap(([id, member]) => (id !== agent.id ? [] : member ? inSpaceOf(agent, member) : agent));
}
