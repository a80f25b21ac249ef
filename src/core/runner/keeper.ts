import { hostsOf } from '../../book/network-line.ts';
import type { Door } from '../../process/network/door.ts';
import { notNamed } from '../../process/network/route.ts';
import type { Agent } from '../agents/agents.ts';
import { fingerprintOf } from '../approvals/approval.ts';
import { isGranted } from '../approvals/grants.ts';
import type { RunnerDeps } from './deps.ts';
import { actionOf } from './host-requests.ts';

/**
 * The door of an agent's sandbox. A server of the agent's outlives the attempt that started it, so the door goes by
 * the book as it is now, and asks on whichever attempt is running in that workspace.
 */
export function doorOf(deps: RunnerDeps, { id, workspace }: Agent, token = ''): Door {
  const { agents, sessions, db, outbound } = deps;
  const running = () => sessions.attemptOf(token) ?? sessions.attemptIn(workspace);

  return {
    outbound,
    serverUrl: deps.localUrl(),
    keeper: {
      hosts: () => hostsOf(agents.require(id).definition),
      record: (reason) => running()?.hostRequests.record(reason),
      async ask(host, gaveUp) {
        // First, so that such a host is not one of the few that an attempt may ask about.
        if (await isGranted(db, id, [fingerprintOf(actionOf(host))])) return undefined;
        const attempt = gaveUp.aborted ? undefined : running();
        return attempt ? attempt.hostRequests.ask(host, gaveUp) : notNamed(host);
      },
    },
  };
}

/** What an agent must know of its door, since few programs show why a connection was refused. */
export function describeDoor(hosts: string[]): string {
  const reach =
    hosts.length > 0
      ? `may reach only these hosts unasked: ${hosts.join(', ')}`
      : 'may reach no host unasked';
  return hosts.includes('any')
    ? ''
    : `Your commands ${reach}. A connection to another waits for an admin, and gets 403 if it is refused. Do not work around that: say which host you need, and that a line "NETWORK host" in your book allows it.`;
}
