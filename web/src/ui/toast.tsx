import { CircleAlert, CircleCheck, X } from 'lucide-react';
import { type ReactNode, useSyncExternalStore } from 'react';
import { IconButton } from './button.tsx';
import { Store } from './store.ts';
import { Told } from './told.tsx';

interface Toast {
  text: string;
  tone: 'good' | 'bad';
}

const shown = new Store<Toast[]>([]);

function dismiss(gone: Toast): void {
  shown.set(shown.get().filter((other) => other !== gone));
}

export function toast(text: string, tone: Toast['tone'] = 'good'): void {
  const added = { text, tone };
  shown.set([...shown.get().filter((other) => other.text !== text), added].slice(-3));
  setTimeout(() => dismiss(added), tone === 'bad' ? 10_000 : 4000);
}

export function Toasts(): ReactNode {
  const toasts = useSyncExternalStore(shown.subscribe, shown.get);

  return (
    <div
      aria-live="polite"
      className="pointer-events-none fixed inset-x-3 top-3 z-50 flex flex-col items-center gap-2"
    >
      {toasts.map((item) => (
        <div
          key={item.text}
          className="pointer-events-auto flex max-w-lg animate-appear items-center gap-2.5 rounded-xl border bg-raised py-1.5 pr-1.5 pl-3.5 text-sm shadow-float"
        >
          {item.tone === 'bad' ? <CircleAlert className="text-bad" /> : <CircleCheck className="text-good" />}
          <p className="wrap-anywhere py-1">
            <Told>{item.text}</Told>
          </p>
          <IconButton icon={X} label="Dismiss" size="sm" onClick={() => dismiss(item)} />
        </div>
      ))}
    </div>
  );
}
