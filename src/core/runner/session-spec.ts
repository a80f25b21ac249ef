import { dirname } from 'node:path';
import { hostsOf } from '../../book/network-line.ts';
import type { SessionSpec } from '../../harness/contract.ts';
import { Gateway } from '../../harness/gateway/gateway.ts';
import { allowedEnvironment, type Environment } from '../../process/environment.ts';
import { DOOR_URL } from '../../process/network/door.ts';
import { withLoopbackDirect } from '../../process/network/variables.ts';
import type { Agent } from '../agents/agents.ts';
import type { RunnerDeps } from './deps.ts';
import { doorOf } from './keeper.ts';
import type { LiveAttempt } from './live-attempt.ts';

/** Where a harness reaches its turn's tools. */
export const TOOLS_PATH = '/internal/mcp';

export function specOf(
  deps: RunnerDeps,
  attempt: LiveAttempt,
  instructions: string,
  token: string,
): SessionSpec {
  const { definition, workspace } = attempt.agent;
  const { confinesCommands, hidden } = attempt.assignment;
  const { host } = deps.harnesses;
  const { confinement } = attempt;
  const gateway = new Gateway(deps.outbound, async () => deps.sessions.attemptOf(token)?.modelCalls.admit());
  const url = confinement ? DOOR_URL : deps.localUrl();

  return {
    ...attempt.target,
    instructions,
    thinking: definition.thinking ?? deps.thinking,
    permissions: definition.permissions,
    usesWeb: definition.usesWeb,
    hosts: hostsOf(definition),
    workspace,
    readable: attempt.readable,
    writable: attempt.writable,
    skillsDir: attempt.skillsDir,
    stateDir: attempt.assignment.stateDir,
    confinement: confinement && {
      ...confinement,
      door: { ...doorOf(deps, attempt.agent, token), gateway: gateway.serve },
    },
    gateway,
    commandConfinement: confinesCommands
      ? { writable: [workspace, ...attempt.writable], readable: attempt.readable, hidden }
      : undefined,
    toolServer: { url: url + TOOLS_PATH, token },

    env: {
      ...environmentOf(attempt.agent, host.environment()),
      RETINUE_URL: url,
      RETINUE_MCP_URL: url + TOOLS_PATH,
      RETINUE_TURN_TOKEN: token,
      // The names that scripts written for Promptbook look for.
      PTBK_AGENTS_SERVER_URL: url,
      PTBK_AGENTS_SERVER_USER_CHAT_WORKER_TOKEN: token,
    },
  };
}

/** What any program that works for the agent is given of the server's variables, and beside them. */
export function environmentOf(agent: Agent, variables: Environment): Environment {
  return {
    ...gitIdentityOf(agent),
    ...withLoopbackDirect(allowedEnvironment(variables, agent.definition.variables)),
    // The project around the workspace is usually a repository, and is none of the agent's business.
    GIT_CEILING_DIRECTORIES: dirname(agent.workspace),
  };
}

/** An agent commits under its own name. In the sandbox git would find none, and refuse. */
function gitIdentityOf({ id, name }: Agent): Environment {
  const email = `${id}@retinue.invalid`;
  return {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
}
