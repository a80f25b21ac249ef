import type { Agents } from '../agents/agents.ts';
import { maySeeAgent } from '../people/access.ts';
import { isGroupId } from '../people/groups.ts';
import type { User } from '../people/users.ts';
import type { Errand } from './errand.ts';

/** An errand goes with the work that it came of, whichever teammate left it. Whoever may see a question may answer it. */
export function maySeeErrand({ agents }: { agents: Agents }, user: User, errand: Errand): boolean {
  if (user.role === 'admin') return true;
  // No list gives a member a group's errands, so only those who read the group learn of one.
  const isTheirs = errand.userId === user.id || isGroupId(errand.userId);
  return isTheirs && maySeeAgent(user, agents.find(errand.replyAgentId));
}
