import { Link } from '@tanstack/react-router';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty } from '../ui/states.tsx';

/** Stands in for a page that does not exist, or is not for this person. */
export function DeadEnd({ icon, title }: { icon: LucideIcon; title: string }): ReactNode {
  return (
    <Empty
      icon={icon}
      title={title}
      isPage
      action={
        <Link to="/" className="link">
          Go home
        </Link>
      }
    />
  );
}
