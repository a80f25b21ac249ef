import type { Agents } from '../agents/agents.ts';
import { maySeeAgent } from '../people/access.ts';
import type { User } from '../people/users.ts';
import type { Errand } from './errand.ts';

/** An errand goes with the work that it came of, whichever teammate left it. Whoever may see a question may answer it. */
export function maySeeErrand({ agents }: { agents: Agents }, user: User, errand: Errand): boolean {
  if (user.role === 'admin') return true;
  return errand.userId === user.id && maySeeAgent(user, agents.find(errand.replyAgentId));
}
