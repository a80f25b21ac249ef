import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { TONES, type Tone } from './badge.tsx';
import { classes } from './classes.ts';
import { Told } from './told.tsx';

const ICONS = { neutral: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

interface NoticeProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: ReactNode;
  actions?: ReactNode;
  className?: string;
  children?: ReactNode;
}

/** Something to know, in the flow of a page. */
export function Notice({
  tone = 'neutral',
  icon: Icon = ICONS[tone],
  title,
  actions,
  className,
  children,
}: NoticeProps): ReactNode {
  return (
    <div
      role={tone === 'bad' ? 'alert' : undefined}
      className={classes(
        'flex flex-wrap items-start gap-x-2.5 gap-y-2 rounded-xl px-3.5 py-2.5 text-sm',
        TONES[tone],
        className,
      )}
    >
      <Icon className="mt-1.5" />
      <div className="wrap-anywhere min-w-0 flex-1 basis-48 whitespace-pre-line py-1 text-ink">
        {title && <p className="font-medium">{title}</p>}
        <Told>{children}</Told>
      </div>
      {actions && <div className="ml-auto flex gap-2 text-ink">{actions}</div>}
    </div>
  );
}
