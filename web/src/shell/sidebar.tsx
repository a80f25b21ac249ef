import { Link } from '@tanstack/react-router';
import {
  Activity,
  Bell,
  BellOff,
  CalendarClock,
  House,
  LogOut,
  Monitor,
  Moon,
  Plus,
  Search,
  Settings,
  Sun,
} from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import { endSession } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { useMe } from '../api/session.ts';
import { Badge } from '../ui/badge.tsx';
import { IconButton } from '../ui/button.tsx';
import { clearKeptFiles } from '../ui/kept-files.ts';
import { clearStored } from '../ui/stored.ts';
import { WaitingContext } from '../ui/title.tsx';
import { toast } from '../ui/toast.tsx';
import { AgentList, ROW } from './agent-list.tsx';
import { Logo } from './logo.tsx';
import { isNotifying, startNotifying, stopNotifying } from './notifier.ts';
import { applyTheme, currentTheme } from './theme.ts';

const THEMES = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
} as const;

export function Sidebar({ onSearch }: { onSearch(): void }): ReactNode {
  const { isAdmin } = useMe();

  return (
    <nav aria-label="Main" className="flex min-h-0 flex-1 flex-col">
      <div className="flex h-12 shrink-0 items-center gap-2 px-4 font-semibold text-read tracking-tight">
        <Logo className="size-5" />
        Retinue
      </div>

      <div className="flex flex-col gap-px px-2 pt-1">
        <button type="button" className={ROW} onClick={onSearch}>
          <Search className="mx-0.5" /> Search
          <kbd aria-hidden className="ml-auto font-sans text-xs max-md:hidden">
            {navigator.userAgent.includes('Mac') ? '⌘K' : 'Ctrl K'}
          </kbd>
        </button>
        <Link to="/" className={ROW}>
          <House className="mx-0.5" /> <span className="mr-auto">Home</span>
          <WaitingBadge />
        </Link>
        <Link to="/plans" className={ROW}>
          <CalendarClock className="mx-0.5" /> Plans
        </Link>
        <Link to="/activity" className={ROW}>
          <Activity className="mx-0.5" /> Activity
        </Link>
        <Link to="/settings" className={ROW}>
          <Settings className="mx-0.5" /> Settings
        </Link>
      </div>

      <div className="mt-4 flex min-h-7 shrink-0 items-center justify-between pr-2.5 pl-4.5 font-medium text-muted text-xs">
        Agents
        {isAdmin && (
          <Link
            to="/new-agent"
            aria-label="New agent"
            title="New agent"
            className="grid size-7 pointer-coarse:size-11 place-items-center rounded-lg hover:bg-hover hover:text-ink"
          >
            <Plus />
          </Link>
        )}
      </div>
      <AgentList onSearch={onSearch} />
      <Account />
    </nav>
  );
}

export function WaitingBadge(): ReactNode {
  const waiting = use(WaitingContext);
  return (
    waiting > 0 && (
      <Badge tone="accent">
        {waiting} <span className="sr-only">{waiting === 1 ? 'needs' : 'need'} you</span>
      </Badge>
    )
  );
}

function NotificationSwitch(): ReactNode {
  const [isOn, setOn] = useState(isNotifying);
  const toggle = useAction(async () => (isOn ? stopNotifying() : startNotifying()), {
    onSuccess() {
      setOn(!isOn);
      toast(isOn ? 'Notifications are off.' : 'While Retinue is open, you are notified of what needs you.');
    },
  });

  return (
    <IconButton
      icon={isOn ? Bell : BellOff}
      label="Notifications"
      aria-pressed={isOn}
      onClick={() => toggle.mutate()}
    />
  );
}

function Account(): ReactNode {
  const { name } = useMe();
  const [theme, setTheme] = useState(currentTheme);
  const { icon, next } = THEMES[theme];
  const signOut = useAction(async () => {
    await endSession();
    await clearKeptFiles();
    clearStored();
    applyTheme(theme);
    location.assign('/sign-in');
  });

  function changeTheme(): void {
    applyTheme(next);
    setTheme(next);
  }

  return (
    <div className="flex h-12 shrink-0 items-center border-t pr-2 pl-4.5">
      <span className="mr-auto truncate font-medium text-muted text-sm">{name}</span>
      <NotificationSwitch />
      <IconButton icon={icon} label={`Theme: ${theme}`} onClick={changeTheme} />
      <IconButton icon={LogOut} label="Sign out" onClick={() => signOut.mutate()} />
    </div>
  );
}
