import { Outlet, useRouter } from '@tanstack/react-router';
import { PanelLeft, Search } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useEffect, useRef, useState } from 'react';
import { Button, IconButton } from '../ui/button.tsx';
import { Banners } from './banners.tsx';
import { Logo } from './logo.tsx';
import { Sidebar } from './sidebar.tsx';

const Palette = lazy(async () => ({ default: (await import('./palette.tsx')).Palette }));
const Drawer = lazy(async () => ({ default: (await import('../ui/dialog.tsx')).Drawer }));

export function Shell(): ReactNode {
  const router = useRouter();
  const main = useRef<HTMLElement>(null);
  const [layer, setLayer] = useState<'palette' | 'drawer'>();
  const close = (): void => setLayer(undefined);
  const sidebar = <Sidebar onSearch={() => setLayer('palette')} />;

  useEffect(() => router.subscribe('onBeforeNavigate', () => setLayer(undefined)), [router]);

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
      <header className="flex h-11 shrink-0 items-center justify-between border-b bg-sunken px-1.5 md:hidden">
        <IconButton icon={PanelLeft} label="Menu" onClick={() => setLayer('drawer')} />
        <span className="flex items-center gap-2 font-semibold">
          <Logo className="size-5" />
          Retinue
        </span>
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
