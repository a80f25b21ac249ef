import { X } from 'lucide-react';
import { Dialog as Radix } from 'radix-ui';
import { type ReactNode, useRef, useState } from 'react';
import { Button, IconButton } from './button.tsx';
import { classes } from './classes.ts';

interface ModalProps {
  onClose(): void;
  className: string;
  /** A click beside it does not close it, since what it shows cannot be had again. Nor does it close a form. */
  isSticky?: boolean;
  children: ReactNode;
}

/** A bare layer over the page, open while it is rendered. It needs a `ModalTitle` inside. */
export function Modal({ onClose, className, isSticky, children }: ModalProps): ReactNode {
  const [opener] = useState(document.activeElement);
  const content = useRef<HTMLDivElement>(null);

  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 animate-appear bg-scrim" />
        <Radix.Content
          ref={content}
          aria-describedby={undefined}
          className={classes('fixed z-40 flex animate-appear flex-col shadow-float outline-none', className)}
          onInteractOutside={(event) =>
            (isSticky || content.current?.querySelector('form')) && event.preventDefault()
          }
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

export const ModalTitle = Radix.Title;

interface DialogProps extends Pick<ModalProps, 'isSticky'> {
  title: string;
  description?: ReactNode;
  isWide?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Open while it is rendered: `{isOpen && <Dialog … />}`. */
export function Dialog({ title, description, isWide, isSticky, onClose, children }: DialogProps): ReactNode {
  const width = isWide ? 'max-w-3xl' : 'max-w-md';

  return (
    <Modal
      onClose={onClose}
      isSticky={isSticky}
      className={classes('inset-x-3 top-[8dvh] mx-auto max-h-[84dvh] rounded-2xl border bg-raised', width)}
    >
      <div className="py-4 pr-12 pl-5">
        <ModalTitle className="wrap-anywhere font-semibold text-read">{title}</ModalTitle>
        {description && <p className="wrap-anywhere mt-1 text-muted text-sm">{description}</p>}
      </div>
      <div className="overflow-y-auto px-5 pt-0.5 pb-5">{children}</div>
      <IconButton
        icon={X}
        label="Close"
        size="sm"
        className="absolute top-3.5 right-3.5 pointer-coarse:top-1.5 pointer-coarse:right-1.5"
        onClick={onClose}
      />
    </Modal>
  );
}

export function DialogActions({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex justify-end gap-2 not-first:mt-5">{children}</div>;
}

type ConfirmProps = Omit<DialogProps, 'children'> & { verb: string; isBusy?: boolean; onConfirm(): void };

/** Asks before something that cannot be undone. */
export function Confirm({ verb, isBusy, onConfirm, ...dialog }: ConfirmProps): ReactNode {
  return (
    <Dialog {...dialog}>
      <DialogActions>
        <Button onClick={dialog.onClose}>Cancel</Button>
        <Button variant="danger" isBusy={isBusy} onClick={onConfirm}>
          {verb}
        </Button>
      </DialogActions>
    </Dialog>
  );
}

type DrawerProps = Pick<DialogProps, 'title' | 'onClose' | 'children'> & { side: 'left' | 'right' };

/** A panel of full height. Its title is only for screen readers. */
export function Drawer({ title, side, onClose, children }: DrawerProps): ReactNode {
  const place =
    side === 'left' ? 'left-0 w-72 border-r bg-sunken' : 'right-0 w-full max-w-xl border-l bg-canvas';

  return (
    <Modal onClose={onClose} className={classes('inset-y-0', place)}>
      <ModalTitle className="sr-only">{title}</ModalTitle>
      {children}
    </Modal>
  );
}
