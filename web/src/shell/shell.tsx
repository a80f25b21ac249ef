import { Link, Outlet } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { useAgents } from '../api/agents.ts';

export function Shell(): ReactNode {
  const { data: agents = [] } = useAgents();

  return (
    <div className="flex h-dvh">
      <nav
        aria-label="Main"
        className="flex w-64 shrink-0 flex-col gap-2 border-r bg-sunken p-4 max-md:hidden"
      >
        <Link to="/">Home</Link>
        <Link to="/plans">Plans</Link>
        <Link to="/activity">Activity</Link>
        <Link to="/settings">Settings</Link>
        {agents.map(({ id, slug, name }) => (
          <Link key={id} to="/agents/$agent" params={{ agent: slug }}>
            {name}
          </Link>
        ))}
      </nav>
      <main className="flex min-w-0 flex-1 flex-col">
        <Outlet />
      </main>
    </div>
  );
}
