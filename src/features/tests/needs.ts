import type { Core } from '../../core/core.ts';
import { type Need, need } from '../../core/needs.ts';
import type { User } from '../../core/people/users.ts';
import { countMarkedReplies } from './marks.ts';

/** One for each agent with replies that are marked as bad. A further mark announces it again. */
export async function markNeeds({ db, agents }: Core, user: User): Promise<Need[]> {
  if (user.role !== 'admin') return [];

  return (await countMarkedReplies(db)).flatMap(({ agentId, replies, latestAt }) => {
    const agent = agents.find(agentId);
    if (!agent || agent.isArchived) return [];

    return need({
      kind: 'bad-reply',
      id: `${agentId} ${latestAt}`,
      agentId,
      title: `${agent.name} has ${replies === 1 ? 'a reply' : `${replies} replies`} marked as bad`,
      text: 'Make a test of each, or dismiss it.',
      link: `/agents/${agent.slug}/bad-replies`,
    });
  });
}
