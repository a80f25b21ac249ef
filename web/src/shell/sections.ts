import { type LinkProps, useMatches, useSearch } from '@tanstack/react-router';
import type { AgentView, ChangeView, Page } from '../../../src/api.ts';
import { useApi } from '../api/queries.ts';
import { useMe } from '../api/session.ts';
import type { Place } from '../ui/place-link.tsx';

/** Each section's name, and its pages. A new page joins a section, so that the bar over an agent never grows. */
type Sections = Record<string, [name: string, to: LinkProps['to'], tab?: string][]>;

const FOR_ADMINS: Sections = {
  Chat: [['Chat', '/agents/$agent']],
  Book: [
    ['Editor', '/agents/$agent/book'],
    ['Knowledge', '/agents/$agent/knowledge'],
    ['Bad replies', '/agents/$agent/bad-replies'],
  ],
  Plans: [['Plans', '/agents/$agent/plans']],
  Workspace: [
    ['Files', '/agents/$agent/workspace'],
    ['Projects', '/agents/$agent/workspace', 'projects'],
    ['Changes', '/agents/$agent/changes'],
    ['Memory', '/agents/$agent/workspace', 'memory'],
  ],
  Activity: [
    ['Turns', '/agents/$agent/activity'],
    ['Spending', '/agents/$agent/activity/spending'],
  ],
};

const FOR_MEMBERS: Sections = {
  Chat: [['Chat', '/agents/$agent']],
  Memory: [['Memory', '/agents/$agent/memory']],
};

const FOR_MEMBERS_WITH_CHANGES: Sections = {
  ...FOR_MEMBERS,
  Changes: [['Changes', '/agents/$agent/changes']],
};

/** The sections of an agent that this person may open. Each leads to its first page. */
export function useSections(agent: AgentView): (Place & { pages: Place[] })[] {
  const { isAdmin } = useMe();
  const { tab, member } = useSearch({ strict: false });
  const route = useMatches({ select: (matches) => matches.at(-1)?.fullPath });
  const changes = useApi<Page<ChangeView>>(`agents/${agent.id}/changes?limit=1`, {
    refreshOn: ['changes'],
    enabled: !isAdmin,
  });

  const sections = isAdmin ? FOR_ADMINS : changes.data?.items.length ? FOR_MEMBERS_WITH_CHANGES : FOR_MEMBERS;
  const params = { agent: agent.isArchived ? agent.id : agent.slug };
  const here = route === '/chats/$chat' ? '/agents/$agent' : route;

  return Object.entries(sections).map(([section, entries]) => {
    const onRoute = entries.filter(([, to]) => to === here);
    const current = onRoute.find((entry) => entry[2] === tab) ?? onRoute[0];
    const pages = entries.map((entry): Place => {
      const [name, to, tab] = entry;
      // Whose workspace is shown stays the same within the section.
      return { name, to, params, search: { tab, member: current && member }, isCurrent: entry === current };
    });
    return { ...pages[0], name: section, isCurrent: !!current, pages };
  });
}
