import { Clapperboard, type LucideIcon, Pause, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { useMe, useServer } from '../api/session.ts';
import { useIsConnected } from '../live/live.ts';
import { TONES, type Tone } from '../ui/badge.tsx';
import { classes } from '../ui/classes.ts';

/** What holds for the whole server, over every page. */
export function Banners(): ReactNode {
  const { data: server } = useServer();
  const { isAdmin } = useMe();
  const isConnected = useIsConnected();
  const resume = useAction(() => api.post('resume'));

  return (
    <div role="status" className="shrink-0">
      {server?.isDemo && (
        <Banner tone="accent" icon={Clapperboard}>
          This is a demo. Replies are scripted, and no model is called.
        </Banner>
      )}
      {server?.isPaused && (
        <Banner tone="warn" icon={Pause}>
          All agents are paused, so messages wait.
          {isAdmin && (
            <button
              type="button"
              className="pointer-coarse:-my-1.5 pointer-coarse:min-h-11 underline underline-offset-2"
              onClick={() => resume.mutate()}
            >
              Resume
            </button>
          )}
        </Banner>
      )}
      {!isConnected && (
        <Banner tone="warn" icon={Unplug}>
          The server is out of reach. Reconnecting…
        </Banner>
      )}
    </div>
  );
}

function Banner({
  tone,
  icon: Icon,
  children,
}: {
  tone: Tone;
  icon: LucideIcon;
  children: ReactNode;
}): ReactNode {
  return (
    <p
      className={classes(
        'flex animate-late items-center justify-center gap-2 px-3 py-1.5 font-medium text-xs',
        TONES[tone],
      )}
    >
      <Icon className="size-3.5" />
      {children}
    </p>
  );
}
