import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';
import { Title } from './title.tsx';

interface HeadingProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** A scrolling page with a heading. */
export function Page({ title, description, actions, children }: HeadingProps): ReactNode {
  return (
    <div className="relative min-h-0 flex-1 overflow-y-auto">
      <Title>{`${title} · Retinue`}</Title>
      <div className="mx-auto flex max-w-5xl flex-col gap-7 px-4 py-6 md:px-10 md:py-10">
        <header className="flex flex-wrap items-start justify-between gap-3">
          <div className="min-w-0">
            <h1 className="wrap-anywhere font-semibold text-[1.375rem]/8 tracking-tight">{title}</h1>
            {description && <p className="mt-0.5 text-muted">{description}</p>}
          </div>
          {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
        </header>
        {children}
      </div>
    </div>
  );
}

export function Section({ title, description, actions, children }: HeadingProps): ReactNode {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-3">
      <div className="flex min-h-7 flex-wrap items-center justify-between gap-3">
        <div className="min-w-0">
          <h2 className="font-semibold">{title}</h2>
          {description && <p className="text-muted text-sm">{description}</p>}
        </div>
        {actions && <div className="flex items-center gap-2">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

/** Has no padding of its own, so that it can hold rows with `divide-y`. */
export function Card({ className, ...rest }: ComponentProps<'div'>): ReactNode {
  return <div className={classes('rounded-xl border bg-raised shadow-card', className)} {...rest} />;
}
