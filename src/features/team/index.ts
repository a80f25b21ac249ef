import { agentChanged } from '../../core/agents/record.ts';
import { on } from '../../db/signals.ts';
import type { Feature } from '../feature.ts';
import { endDelegationsTo } from './delegate.ts';
import { delegationRoutes } from './routes.ts';
import { teamAbility } from './team.ts';
/** Agents that consult each other, and hand each other work. */
export const team: Feature = {
  name: 'team',
  open: (core) => ({
    ability: teamAbility(core),
    routes: delegationRoutes(core),
    handlers: [on(agentChanged, endDelegationsTo)],
  }),
};

export { type Chip, chipOf, createTeamChat, teamChatId } from './exchange.ts';
export { type Teammate, teammatesOf } from './teammates.ts';
