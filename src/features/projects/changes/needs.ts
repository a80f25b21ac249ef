import type { Core } from '../../../core/core.ts';
import { type Need, need } from '../../../core/needs.ts';
import { maySeeAgent } from '../../../core/people/access.ts';
import type { User } from '../../../core/people/users.ts';
import { ACTIVE, listChanges } from './change.ts';
import { viewOf } from './routes.ts';

const AT_ONCE = 200;

/** The changes that wait for review, and those that could not be published. */
export async function changeNeeds({ db, agents }: Core, user: User): Promise<Need[]> {
  const memberId = user.role === 'admin' ? undefined : user.id;
  const { items } = await listChanges(db, { memberId, states: ACTIVE }, { limit: AT_ONCE });

  return items
    .filter(({ state, publication }) => state === 'open' || publication?.state === 'failed')
    .filter(({ agentId }) => maySeeAgent(user, agents.find(agentId)))
    .map(viewOf)
    .map((detail) => {
      const { id, agentId, title: text, publication } = detail;
      const what = publication?.state === 'failed' ? 'that could not be published' : 'to review';
      const title = `${agents.nameOf(agentId)} has a change ${what}`;
      return need({ kind: 'change', id, agentId, title, text, link: `/changes/${id}`, detail });
    });
}
