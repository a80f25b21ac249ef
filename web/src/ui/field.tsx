import { type ComponentProps, createContext, type ReactNode, use, useId } from 'react';
import { classes } from './classes.ts';

const CONTROL =
  'pointer-coarse:min-h-11 w-full rounded-lg border border-line-strong bg-raised px-2.5 text-base outline-offset-[-1px] placeholder:text-faint disabled:opacity-60 aria-invalid:border-bad max-sm:text-[1rem]';

const Wiring = createContext<{ id?: string; 'aria-describedby'?: string; 'aria-invalid'?: boolean }>({});

interface FieldProps {
  label: string;
  hint?: ReactNode;
  error?: string | null;
  className?: string;
  children: ReactNode;
}

/** Labels the one `Input`, `Textarea` or `Select` inside it. */
export function Field({ label, hint, error, className, children }: FieldProps): ReactNode {
  const id = useId();
  const note = error || hint;

  return (
    <div className={classes('flex flex-col gap-1.5', className)}>
      <label htmlFor={id} className="font-medium text-sm">
        {label}
      </label>
      <Wiring value={{ id, 'aria-describedby': note ? `${id}-note` : undefined, 'aria-invalid': !!error }}>
        {children}
      </Wiring>
      {note && (
        <p id={`${id}-note`} className={classes('text-xs', error ? 'text-bad' : 'text-muted')}>
          {note}
        </p>
      )}
    </div>
  );
}

export function Input({ className, ...rest }: ComponentProps<'input'>): ReactNode {
  return <input {...use(Wiring)} className={classes(CONTROL, 'h-8.5', className)} {...rest} />;
}

export function Textarea({ className, ...rest }: ComponentProps<'textarea'>): ReactNode {
  return <textarea {...use(Wiring)} className={classes(CONTROL, 'py-1.5', className)} {...rest} />;
}

export function Select({ className, ...rest }: ComponentProps<'select'>): ReactNode {
  return <select {...use(Wiring)} className={classes(CONTROL, 'h-8.5', className)} {...rest} />;
}
