import type { Feature } from '../feature.ts';
import { teamAbility } from './team.ts';
/** Agents that consult each other. */
export const team: Feature = {
  name: 'team',
  open: (core) => ({ ability: teamAbility(core) }),
};

export { type Chip, chipOf, createTeamChat, teamChatId } from './exchange.ts';
export { type Teammate, teammatesOf } from './teammates.ts';
