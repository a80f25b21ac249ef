import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent,
  useParams,
} from '@tanstack/react-router';
import { Lock, SearchX } from 'lucide-react';
import { type ComponentType, lazy, type ReactNode, Suspense } from 'react';
import type { AgentView } from '../../src/api.ts';
import { agentsQuery, useAgent } from './api/agents.ts';
import { chatQuery } from './api/chats.ts';
import { withQuery } from './api/client.ts';
import { queryClient } from './api/queries.ts';
import { meQuery, useMe } from './api/session.ts';
import { goLive } from './live/live.ts';
import { TranscriptView } from './pages/chat/lazy-transcript.ts';
import { AgentFrame } from './shell/agent-frame.tsx';
import { DeadEnd } from './shell/dead-end.tsx';
import { Mishap } from './shell/mishap.tsx';
import { Shell } from './shell/shell.tsx';
import { Loaded, Loading } from './ui/states.tsx';

/** Loads a page when it is first opened, and gives it the agent that the address names. */
function agentPage<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, ComponentType<{ agent: AgentView }>>>,
  name: Name,
): () => ReactNode {
  const Page = lazy<ComponentType<{ agent: AgentView }>>(async () => ({ default: (await load())[name] }));

  return function AgentPage(): ReactNode {
    const { agent: slug = '' }: { agent?: string } = useParams({ strict: false });

    return (
      <Loaded query={useAgent(slug)} isPage>
        {(agent) => (
          <AgentFrame agent={agent}>
            <Suspense fallback={<Loading />}>
              <Page key={agent.id} agent={agent} />
            </Suspense>
          </AgentFrame>
        )}
      </Loaded>
    );
  };
}

/** A member who follows an admin's link is told so once, and not by each part of the page. */
function forAdmins(Page: ComponentType): () => ReactNode {
  return function AdminPage(): ReactNode {
    if (!useMe().isAdmin) return <DeadEnd icon={Lock} title="Only admins can open this page" />;
    return (
      <Suspense fallback={<Loading />}>
        <Page />
      </Suspense>
    );
  };
}

const root = createRootRoute({
  validateSearch: (search): Partial<Record<string, string>> => search as Record<string, string>,
});

const signIn = createRoute({
  getParentRoute: () => root,
  path: '/sign-in',
  component: lazyRouteComponent(() => import('./pages/sign-in/page.tsx'), 'SignInPage'),
});

const shell = createRoute({
  getParentRoute: () => root,
  id: 'shell',
  loader: () => queryClient.ensureQueryData(meQuery).then(goLive),
  component: Shell,
  errorComponent: ({ error }) => (
    <main className="flex h-dvh">
      <Mishap error={error} />
    </main>
  ),
});
const getParentRoute = (): typeof shell => shell;

const pages = [
  createRoute({
    getParentRoute,
    path: '/',
    component: lazyRouteComponent(() => import('./pages/home/page.tsx'), 'HomePage'),
  }),
  createRoute({
    getParentRoute,
    path: '$',
    component: () => <DeadEnd icon={SearchX} title="There is no such page" />,
  }),
  createRoute({
    getParentRoute,
    path: '/chats/$chat',
    // Left to the page, each of these would be asked for only once the one before it had been drawn.
    loader({ params }) {
      void queryClient.prefetchQuery(chatQuery(params.chat));
      void queryClient.prefetchQuery(agentsQuery);
      void TranscriptView.preload?.();
    },
    component: lazyRouteComponent(() => import('./pages/chat/page.tsx'), 'ChatPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/changes/$change',
    component: lazyRouteComponent(() => import('./pages/changes/page.tsx'), 'ChangePage'),
  }),
  createRoute({
    getParentRoute,
    path: '/new-agent',
    component: forAdmins(lazyRouteComponent(() => import('./pages/editor/new-agent.tsx'), 'NewAgentPage')),
  }),
  createRoute({
    getParentRoute,
    path: '/book',
    component: forAdmins(lazyRouteComponent(() => import('./pages/editor/page.tsx'), 'BookPage')),
  }),
  createRoute({
    getParentRoute,
    path: '/plans',
    component: lazyRouteComponent(() => import('./pages/plans/page.tsx'), 'PlansPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/activity',
    component: lazyRouteComponent(() => import('./pages/activity/page.tsx'), 'ActivityPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/activity/spending',
    component: forAdmins(lazyRouteComponent(() => import('./pages/activity/page.tsx'), 'SpendingPage')),
  }),
  createRoute({
    getParentRoute,
    path: '/settings',
    component: lazyRouteComponent(() => import('./pages/settings/page.tsx'), 'SettingsPage'),
  }),

  createRoute({
    getParentRoute,
    path: '/webhooks/$webhook',
    component: forAdmins(lazyRouteComponent(() => import('./pages/webhook/page.tsx'), 'WebhookPage')),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent',
    component: agentPage(() => import('./pages/chat/page.tsx'), 'NewChatPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent/book',
    component: forAdmins(agentPage(() => import('./pages/editor/page.tsx'), 'EditorPage')),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent/knowledge',
    component: forAdmins(agentPage(() => import('./pages/knowledge/page.tsx'), 'KnowledgePage')),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent/plans',
    component: agentPage(() => import('./pages/plans/page.tsx'), 'PlansPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent/changes',
    component: agentPage(() => import('./pages/changes/list.tsx'), 'ChangesPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent/bad-replies',
    component: forAdmins(agentPage(() => import('./pages/tests/marks.tsx'), 'MarksPage')),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent/workspace',
    component: forAdmins(agentPage(() => import('./pages/workspace/page.tsx'), 'WorkspacePage')),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent/memory',
    component: agentPage(() => import('./pages/memory/page.tsx'), 'MemoryPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent/activity',
    component: agentPage(() => import('./pages/activity/page.tsx'), 'ActivityPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/agents/$agent/activity/spending',
    component: forAdmins(agentPage(() => import('./pages/activity/page.tsx'), 'SpendingPage')),
  }),
];

export const router = createRouter({
  routeTree: root.addChildren([signIn, shell.addChildren(pages)]),
  defaultPreload: 'intent',
  defaultPendingComponent: Loading,
  defaultErrorComponent: Mishap,
  // The router's own way reads values as JSON, which would turn a file named "1" into a number.
  parseSearch: (search) => Object.fromEntries(new URLSearchParams(search)),
  stringifySearch: (search) => withQuery('', search),
});

declare module '@tanstack/react-router' {
  interface Register {
    router: typeof router;
  }
}
