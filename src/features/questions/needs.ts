import type { Core } from '../../core/core.ts';
import { maySeeErrand } from '../../core/errands/access.ts';
import { openErrands } from '../../core/errands/errand.ts';
import { type Need, need } from '../../core/needs.ts';
import { isGroupId } from '../../core/people/groups.ts';
import type { User } from '../../core/people/users.ts';
import { viewOfQuestion } from './view.ts';

/** An admin may answer any question, but is not called to those that are for another person. */
export async function questionNeeds(core: Core, user: User): Promise<Need[]> {
  const open = await openErrands(core.db, {
    kind: 'question',
    userId: user.role === 'admin' ? undefined : user.id,
  });

  return open
    .filter((question) => maySeeErrand(core, user, question))
    .filter(({ userId }) => userId === null || userId === user.id || isGroupId(userId))
    .map((question) => {
      const detail = viewOfQuestion(core, question);
      const { id, agentId, agentName, chatId, question: text } = detail;
      const title = `${agentName} has a question`;
      return need({ kind: 'question', id, agentId, title, text, link: `/chats/${chatId}`, detail });
    });
}
