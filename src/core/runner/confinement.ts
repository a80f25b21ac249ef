import { Fault } from '../../base/errors.ts';
import type { Confinement } from '../../process/sandbox.ts';
import type { Agent } from '../agents/agents.ts';
import type { RunnerDeps } from './deps.ts';
import { doorOf } from './keeper.ts';

/** For a program that a person starts in an agent's workspace, with no attempt. `null` where there is no sandbox. */
export async function confinementOf(deps: RunnerDeps, agent: Agent): Promise<Confinement | null> {
  const { harnesses, secretPaths } = deps;
  const { sandboxMode, projectDir } = harnesses.host;
  if (sandboxMode === 'off') return null;

  const sandbox = await harnesses.sandbox();
  if (!sandbox.works && sandboxMode !== 'on') return null;
  if (!sandbox.works) {
    const message = `With --sandbox on, nothing runs outside the sandbox. ${sandbox.reason}`;
    throw new Fault('unavailable', 'no_sandbox', message);
  }
  const hidden = [projectDir, ...secretPaths];
  return { writable: [agent.workspace], readable: [], hidden, door: doorOf(deps, agent) };
}
