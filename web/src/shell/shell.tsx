import { Link, Outlet, useRouter } from '@tanstack/react-router';
import { PanelLeft, Search } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useEffect, useRef, useState } from 'react';
import { useMe } from '../api/session.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { WaitingContext } from '../ui/title.tsx';
import { Toasts } from '../ui/toast.tsx';
import { IsAdminContext } from '../ui/told.tsx';
import { useAttention } from './attention.ts';
import { Banners } from './banners.tsx';
import { Logo } from './logo.tsx';
import { Sidebar, WaitingBadge } from './sidebar.tsx';

const Palette = lazy(async () => ({ default: (await import('./palette.tsx')).Palette }));
const Drawer = lazy(async () => ({ default: (await import('../ui/dialog.tsx')).Drawer }));

export function Shell(): ReactNode {
  return (
    <IsAdminContext value={useMe().isAdmin}>
      <Attention>
        <Layout />
      </Attention>
      <Toasts />
    </IsAdminContext>
  );
}

/** A component of its own, so that news draws only what shows the number. */
function Attention({ children }: { children: ReactNode }): ReactNode {
  return <WaitingContext value={useAttention()}>{children}</WaitingContext>;
}

function Layout(): ReactNode {
  const router = useRouter();
  const main = useRef<HTMLElement>(null);
  const [layer, setLayer] = useState<'palette' | 'drawer'>();
  const close = (): void => setLayer(undefined);
  const sidebar = <Sidebar onSearch={() => setLayer('palette')} />;

  useEffect(() => router.subscribe('onBeforeNavigate', () => setLayer(undefined)), [router]);
  // The link that was followed may be gone with its page, and the keyboard would have to start over at the top.
  useEffect(
    () =>
      router.subscribe('onRendered', ({ fromLocation, pathChanged }) => {
        if (fromLocation && pathChanged && document.activeElement === document.body) main.current?.focus();
      }),
    [router],
  );

  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.key !== 'k' || !(event.metaKey || event.ctrlKey) || event.defaultPrevented) return;
      event.preventDefault();
      setLayer('palette');
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);

  return (
    <div className="flex h-dvh overflow-clip max-md:flex-col">
      <Button
        className="fixed top-2 left-2 z-50 not-focus:-translate-y-20"
        onClick={() => main.current?.focus()}
      >
        Skip to content
      </Button>

      <div className="flex w-64 shrink-0 flex-col border-r bg-sunken max-md:hidden">{sidebar}</div>
      <header className="flex h-12 shrink-0 items-center justify-between border-b bg-sunken px-1.5 md:hidden">
        <IconButton icon={PanelLeft} label="Menu" onClick={() => setLayer('drawer')} />
        <Link to="/" className="flex h-11 items-center gap-2 rounded-lg px-3 font-semibold">
          <Logo className="size-5" />
          Retinue
          <WaitingBadge />
        </Link>
        <IconButton icon={Search} label="Search" onClick={() => setLayer('palette')} />
      </header>

      <main ref={main} tabIndex={-1} className="flex min-h-0 min-w-0 flex-1 flex-col outline-none">
        <Banners />
        <Outlet />
      </main>

      <Suspense>
        {layer === 'palette' && <Palette onClose={close} />}
        {layer === 'drawer' && (
          <Drawer title="Menu" side="left" onClose={close}>
            {sidebar}
          </Drawer>
        )}
      </Suspense>
    </div>
  );
}
