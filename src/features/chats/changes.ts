import { Loop } from '../../base/loop.ts';
import { holdsChanged } from '../../core/accounts/holds.ts';
import { agentsChanged } from '../../core/agents/agents.ts';
import { diagnosticsChanged } from '../../core/agents/bookshelf.ts';
import { approvalsChanged } from '../../core/approvals/approval.ts';
import { chatChanged, findChat } from '../../core/chats/chats.ts';
import type { Core } from '../../core/core.ts';
import { deliveriesChanged } from '../../core/outbox/outbox.ts';
import { maySeeAgent, maySeeChat } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { settingsChanged } from '../../core/settings.ts';
import { ceilingNeared } from '../../core/spend/ceilings.ts';
import type { Subject } from '../../core/subjects.ts';
import { changed } from '../../core/subjects.ts';
import { turnChanged } from '../../core/turns/transition.ts';
import { reconnected, type Topic } from '../../db/signals.ts';

const FOR_ANYONE: [Topic, Subject][] = [
  [holdsChanged, 'server'],
  [settingsChanged, 'server'],
  [ceilingNeared, 'server'],
  [changed('plans'), 'plans'],
  [changed('changes'), 'changes'],
  [changed('channels'), 'channels'],
  [changed('errands'), 'errands'],
];
const FOR_ADMINS: [Topic, Subject][] = [
  ...FOR_ANYONE,
  [agentsChanged, 'agents'],
  [diagnosticsChanged, 'agents'],
  [approvalsChanged, 'approvals'],

  [deliveriesChanged, 'server'],
  [changed('webhooks'), 'webhooks'],
  [changed('knowledge'), 'knowledge'],
  [changed('previews'), 'previews'],
  [changed('marks'), 'marks'],
];

/** Says what has changed of the things that a user may see. Returns the function that stops it. */
export function watchChanges(
  deps: Core,
  user: User,
  tell: (subjects: Subject[]) => void,
): () => Promise<void> {
  const { db } = deps;
  const isAdmin = user.role === 'admin';
  const pending = new Set<Subject>();

  // A member's news must be looked into first.
  const chatIds = new Set<string>();
  const visibleAgents = (): string =>
    deps.agents
      .list()
      .flatMap((agent) => (maySeeAgent(user, agent) ? [agent.id, agent.version, agent.isPaused] : []))
      .join();
  let seenAgents = isAdmin ? '' : visibleAgents();

  const loop = new Loop('Telling of changes', deps, async () => {
    await deps.gate.fresh();
    for (const id of chatIds) {
      chatIds.delete(id);
      const chat = await findChat(db, id);
      if (chat && maySeeChat(deps, user, chat)) pending.add('turns').add('chats');
    }

    if (pending.size > 0) tell([...pending]);
    pending.clear();
    return null;
  });

  const note = (...subjects: Subject[]): void => {
    for (const subject of subjects) pending.add(subject);
    loop.wake();
  };

  const noteMembersAgents = async (): Promise<void> => {
    await deps.agents.mirror.fresh();
    const earlier = seenAgents;
    seenAgents = visibleAgents();
    if (seenAgents !== earlier) note('agents');
  };

  const unsubscribers = [
    ...(isAdmin ? FOR_ADMINS : FOR_ANYONE).map(([news, subject]) => db.subscribe(news, () => note(subject))),
    ...(isAdmin ? [] : [db.subscribe(agentsChanged, noteMembersAgents)]),
    db.subscribe(reconnected, () =>
      note(
        'agents',
        'turns',
        'chats',
        'approvals',
        'plans',
        'server',
        'webhooks',
        'knowledge',
        'changes',
        'marks',
        'channels',
        'errands',
      ),
    ),
    db.subscribe(chatChanged, (chat) => chat && maySeeChat(deps, user, chat) && note('chats')),
    db.subscribe(turnChanged, (turn) => {
      if (isAdmin || !turn) return note('turns', 'chats');
      chatIds.add(turn.chatId);
      loop.wake();
    }),
  ];

  return () => {
    for (const unsubscribe of unsubscribers) unsubscribe();
    return loop.stop();
  };
}
