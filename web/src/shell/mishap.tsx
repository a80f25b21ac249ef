import { Unplug } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Empty, Failed } from '../ui/states.tsx';

const NOT_FETCHED =
  'A part of the app could not be fetched. Check that the server is running, and reload the page.';
const ASK_EVERY_MS = 2000;
const RELOADED_AT = 'retinue reloaded at';
/** A part that is still missing so soon after a reload would be missing after the next. */
const SOON_MS = 10_000;

/**
 * Browsers word a failed import each in their own way. The router would know theirs and reload at once, which with
 * the server away replaces the app by the browser's error page.
 */
export function nameFailedImports(): void {
  addEventListener('vite:preloadError', ({ payload }) => {
    payload.message = NOT_FETCHED;
  });
}

/** Stands in for a page that threw. */
export function Mishap({ error }: { error: unknown }): ReactNode {
  const [hasJustReloaded] = useState(
    () => Date.now() - Number(sessionStorage.getItem(RELOADED_AT)) < SOON_MS,
  );
  const thrown = error instanceof Error ? error : new Error(String(error));

  if (thrown.message === NOT_FETCHED && !hasJustReloaded) return <AwaitingServer />;
  return <Failed error={thrown} isPage retry={() => location.reload()} />;
}

/** A browser never tries a failed import again, and an upgraded server has other files. So it takes a reload. */
function AwaitingServer(): ReactNode {
  useEffect(() => {
    const left = new AbortController();

    async function ask(): Promise<void> {
      const answer = await fetch('/ok', { signal: left.signal }).catch(() => undefined);
      if (left.signal.aborted) return;
      if (!answer?.ok) return void setTimeout(ask, ASK_EVERY_MS);

      sessionStorage.setItem(RELOADED_AT, String(Date.now()));
      location.reload();
    }

    void ask();
    return () => left.abort();
  }, []);

  return (
    <Empty icon={Unplug} title="Waiting for the server" isPage>
      This page opens as soon as the server can be reached.
    </Empty>
  );
}
