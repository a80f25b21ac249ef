import { Link } from '@tanstack/react-router';
import { Bell, Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Need } from '../../../src/api.ts';
import { buttonClass } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { RelativeTime } from '../ui/time.tsx';

/** Any need that has no card of its own: its cause, its end, and the way to it. */
export function NeedNotice({ need }: { need: Need }): ReactNode {
  const { title, text, link, until, needsAction } = need;
  const { pathname, searchParams } = new URL(link, location.origin);

  const open = link !== '/' && (
    <Link to={pathname} search={Object.fromEntries(searchParams)} className={buttonClass({ size: 'sm' })}>
      {pathname.startsWith('/chats/') ? 'Open chat' : 'Look into it'}
    </Link>
  );

  return (
    <Notice
      tone={needsAction ? 'warn' : 'neutral'}
      icon={needsAction ? Bell : Hourglass}
      title={title}
      actions={open}
    >
      {text}
      {until && (
        <p className="text-muted">
          It goes on <RelativeTime time={until} />.
        </p>
      )}
    </Notice>
  );
}
