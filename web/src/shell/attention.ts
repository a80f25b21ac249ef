import { useRouter } from '@tanstack/react-router';
import { useEffect, useRef } from 'react';
import { useNeeds } from '../api/overview.ts';
import { useMe } from '../api/session.ts';
import { fullTime } from '../ui/time.tsx';
import { wordedFor } from '../ui/wording.ts';
import { isNotifying, notify, tagOf } from './notifier.ts';

/** How many things need the user. It keeps the app's icon marked, and announces what comes while they look away. */
export function useAttention(): number {
  const router = useRouter();
  const { isAdmin } = useMe();
  const { data: needs } = useNeeds();
  const seen = useRef<Set<string>>(undefined);
  const waiting = needs?.filter(({ needsAction }) => needsAction).length ?? 0;

  useEffect(() => {
    if (!needs) return;
    const earlier = seen.current;
    seen.current = new Set(needs.map(tagOf));
    if (!isNotifying()) return;

    const fresh = needs
      .filter((need) => need.needsAction && earlier && !earlier.has(tagOf(need)) && !document.hasFocus())
      .map((need) =>
        need.kind === 'report'
          ? need
          : { ...need, text: wordedFor({ isAdmin, timeOf: fullTime }, need.text) },
      );
    notify(fresh, needs).catch((error) => console.warn('A notification could not be shown.', error));
  }, [needs, isAdmin]);

  useEffect(() => {
    // Only an installed app has an icon to mark, and any other may refuse.
    navigator.setAppBadge?.(waiting).catch(() => undefined);
  }, [waiting]);

  useEffect(() => {
    const follow = ({ data: link }: MessageEvent<string>): void => router.history.push(link);
    navigator.serviceWorker?.addEventListener('message', follow);
    return () => navigator.serviceWorker?.removeEventListener('message', follow);
  }, [router]);

  return waiting;
}
