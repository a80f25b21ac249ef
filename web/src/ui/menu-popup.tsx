import { DropdownMenu as Radix } from 'radix-ui';
import type { ReactNode, RefObject } from 'react';

export const { Item } = Radix;

interface PopupProps {
  button: RefObject<HTMLButtonElement | null>;
  align: 'start' | 'end';
  onClose(): void;
  children: ReactNode;
}

/** The button was there before this code, so an unseen twin stands over it as Radix's trigger. */
export function Popup({ button, align, onClose, children }: PopupProps): ReactNode {
  function close(): void {
    if (document.activeElement?.closest('[role=menu]')) button.current?.focus();
    onClose();
  }

  return (
    <Radix.Root open modal={false} onOpenChange={close}>
      <Radix.Trigger
        aria-label={button.current?.ariaLabel ?? 'Menu'}
        className="invisible absolute inset-0"
      />
      <Radix.Portal container={button.current?.closest('main')}>
        <Radix.Content
          align={align}
          sideOffset={4}
          collisionPadding={8}
          className="z-50 min-w-48 animate-appear rounded-xl border bg-raised p-1 shadow-float outline-none"
          onInteractOutside={(event) =>
            button.current?.contains(event.target as Node) && event.preventDefault()
          }
          onCloseAutoFocus={(event) => event.preventDefault()}
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
