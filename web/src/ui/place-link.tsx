import { type LinkProps, useLinkProps } from '@tanstack/react-router';
import type { ReactNode } from 'react';

export interface Place extends Pick<LinkProps, 'to' | 'params' | 'search'> {
  name: string;
  isCurrent: boolean;
}

/** A link that is told whether it is the current one. The router would go by the address, and a section has several. */
export function PlaceLink({
  name,
  isCurrent,
  className,
  ...address
}: Place & { className: string }): ReactNode {
  return (
    <a {...useLinkProps(address)} aria-current={isCurrent ? 'page' : undefined} className={className}>
      {name}
    </a>
  );
}

/** Shared with `Tabs`, so that a row of pages and a row of panels look alike. */
export const TAB =
  'flex h-10 pointer-coarse:h-11 pointer-coarse:min-w-11 shrink-0 items-center justify-center whitespace-nowrap border-transparent border-b-2 px-2.5 font-medium text-muted text-sm -outline-offset-2 hover:text-ink aria-selected:border-ink aria-selected:text-ink aria-[current]:border-ink aria-[current]:text-ink';

/** The row that leads between the pages of one section. */
export function PageRow({ section, pages }: { section: string; pages: Place[] }): ReactNode {
  return (
    <nav aria-label={section} className="flex shrink-0 gap-1 overflow-x-auto border-b px-1.5">
      {pages.map((page) => (
        <PlaceLink key={page.name} {...page} className={TAB} />
      ))}
    </nav>
  );
}
