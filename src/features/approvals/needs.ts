import { listOpenApprovals, viewOfApproval } from '../../core/approvals/approval.ts';
import type { Core } from '../../core/core.ts';
import { type Need, need } from '../../core/needs.ts';
import type { User } from '../../core/people/users.ts';

const AT_ONCE = 200;

export async function approvalNeeds({ db, agents }: Core, user: User): Promise<Need[]> {
  if (user.role !== 'admin') return [];

  const { items } = await listOpenApprovals(db, undefined, { limit: AT_ONCE });
  return items.map(viewOfApproval).map((detail) => {
    const { id, agentId, chatId, action } = detail;
    const [title, text] = [`${agents.nameOf(agentId)} needs approval`, `It wants to ${action.summary}`];
    return need({ kind: 'approval', id, agentId, title, text, link: `/chats/${chatId}`, detail });
  });
}
