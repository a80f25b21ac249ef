import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';

const VARIANTS = {
  primary: 'bg-ink text-canvas hover:bg-ink/85',
  secondary: 'border border-line-strong/70 bg-raised shadow-card hover:border-faint',
  ghost: 'text-muted hover:bg-hover hover:text-ink',
  danger: 'bg-bad text-canvas hover:bg-bad/90',
};
const SIZES = { sm: 'h-7 gap-1.5 px-2.5', md: 'h-8.5 gap-2 px-3' };
const BASE =
  'inline-flex pointer-coarse:min-h-11 pointer-coarse:min-w-11 shrink-0 items-center justify-center whitespace-nowrap rounded-lg font-medium text-sm transition-colors disabled:opacity-45 aria-disabled:opacity-45';

interface Look {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
}

/** For a link that should look like a button. */
export function buttonClass({ variant = 'secondary', size = 'md' }: Look = {}): string {
  return classes(BASE, VARIANTS[variant], SIZES[size]);
}

type ButtonProps = ComponentProps<'button'> & Look & { icon?: LucideIcon; isBusy?: boolean };

export function Button({
  variant,
  size,
  icon: Icon,
  isBusy,
  className,
  children,
  onClick,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      // Not `disabled`, which would drop the keyboard's focus.
      aria-disabled={isBusy || undefined}
      onClick={isBusy ? (event) => event.preventDefault() : onClick}
      className={classes(buttonClass({ variant, size }), className)}
      {...rest}
    >
      {isBusy ? <LoaderCircle className="size-3.5 animate-spin" /> : Icon && <Icon className="size-3.5" />}
      {children}
    </button>
  );
}

type IconButtonProps = ComponentProps<'button'> & Look & { icon: LucideIcon; label: string };

export function IconButton({
  icon: Icon,
  label,
  variant = 'ghost',
  size = 'md',
  className,
  ...rest
}: IconButtonProps): ReactNode {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={classes(BASE, VARIANTS[variant], size === 'sm' ? 'size-7' : 'size-8.5', className)}
      {...rest}
    >
      <Icon className={size === 'sm' ? 'size-3.5' : undefined} />
    </button>
  );
}
