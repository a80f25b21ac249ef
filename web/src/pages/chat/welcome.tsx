import { lazy, type ReactNode, Suspense } from 'react';
import type { AgentView } from '../../../../src/api.ts';
import { useMe } from '../../api/session.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { classes } from '../../ui/classes.ts';
import { Disclosure } from '../../ui/disclosure.tsx';
import { Markdown } from '../../ui/markdown.tsx';

const Access = lazy(async () => ({ default: (await import('./access.tsx')).Access }));

type QuickButton = AgentView['profile']['buttons'][number];

/** All that a chat holds before its first message. */
export function Welcome({ agent, children }: { agent: AgentView; children: ReactNode }): ReactNode {
  const { fullName, description, greeting, links } = agent.profile;
  const { isAdmin } = useMe();

  return (
    <div className="min-h-0 flex-1 overflow-y-auto">
      <div className="mx-auto flex min-h-full max-w-2xl flex-col items-center justify-center px-6 py-8 text-center">
        <Avatar agent={agent} size="xl" />
        <h2 className="wrap-anywhere mt-4 font-semibold text-2xl tracking-tight">{fullName ?? agent.name}</h2>
        {description && <p className="wrap-anywhere mt-1 text-balance text-muted">{description}</p>}
        {links.length > 0 && (
          <div className="mt-1">
            <Markdown text={links.join(' · ')} />
          </div>
        )}
        {greeting && (
          <div className={classes('mt-6 max-w-full', greeting.includes('\n') ? 'text-left' : 'text-balance')}>
            <Markdown text={greeting} />
          </div>
        )}
        <div className="mt-6 flex max-w-full flex-wrap justify-center gap-2">{children}</div>
        {isAdmin && (
          <div className="mt-6 max-w-full text-left">
            <Disclosure summary="What it can read, change, reach and spend">
              <Suspense>
                <Access agent={agent} />
              </Suspense>
            </Disclosure>
          </div>
        )}
      </div>
    </div>
  );
}

/** Stays above the first message, which may well answer it. */
export function Greeting({ agent }: { agent: AgentView }): ReactNode {
  if (!agent.profile.greeting) return null;

  return (
    <div className="flex gap-3">
      <span className="max-sm:hidden">
        <Avatar agent={agent} />
      </span>
      <div className="min-w-0 flex-1">
        <Markdown text={agent.profile.greeting} />
      </div>
    </div>
  );
}

export function QuickButtons({
  agent,
  onPress,
}: {
  agent: AgentView;
  onPress(button: QuickButton): void;
}): ReactNode {
  return agent.profile.buttons.map((button) => (
    <button
      key={`${button.label} ${button.text}`}
      type="button"
      title={button.text}
      className="h-8 max-w-full shrink-0 truncate rounded-full border bg-raised px-3 text-sm -outline-offset-1 transition-colors hover:border-line-strong hover:bg-hover"
      onClick={() => onPress(button)}
    >
      {button.label}
    </button>
  ));
}
