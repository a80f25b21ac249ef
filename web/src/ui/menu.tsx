import type { LucideIcon } from 'lucide-react';
import type { DropdownMenu } from 'radix-ui';
import {
  type ComponentProps,
  cloneElement,
  createContext,
  type ReactElement,
  type ReactNode,
  type RefObject,
  use,
  useRef,
  useState,
} from 'react';
import { classes } from './classes.ts';
import { toast } from './toast.tsx';

type Parts = typeof import('./menu-popup.tsx');

/** Placing a menu takes a tenth of the app's code, which is therefore fetched only when one is about to open. */
const loadParts = (): Promise<Parts> => import('./menu-popup.tsx');

const ItemContext = createContext<{
  Item?: typeof DropdownMenu.Item;
  button?: RefObject<HTMLElement | null>;
}>({});

interface MenuProps {
  trigger: ReactElement<ComponentProps<'button'>>;
  align?: 'start' | 'end';
  children: ReactNode;
}

export function Menu({ trigger, align = 'end', children }: MenuProps): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState<Parts>();

  return (
    <span className="relative inline-flex">
      {cloneElement(trigger, {
        ref: button,
        'aria-haspopup': 'menu',
        'aria-expanded': !!open,
        onPointerEnter: () => loadParts().catch(() => undefined),
        onClick: () =>
          open ? setOpen(undefined) : loadParts().then(setOpen, (error) => toast(error.message, 'bad')),
      })}
      {open && (
        <open.Popup button={button} align={align} onClose={() => setOpen(undefined)}>
          <ItemContext value={{ Item: open.Item, button }}>{children}</ItemContext>
        </open.Popup>
      )}
    </span>
  );
}

interface MenuItemProps {
  icon: LucideIcon;
  isDanger?: boolean;
  onSelect(): void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, isDanger, onSelect, children }: MenuItemProps): ReactNode {
  const { Item, button } = use(ItemContext);
  const look =
    'flex h-8 pointer-coarse:h-11 cursor-pointer items-center gap-2.5 rounded-lg px-2.5 text-sm outline-none data-highlighted:bg-selected';

  return (
    Item && (
      <Item
        onSelect={() => {
          // First, so that a dialog which this opens takes the focus from the button, and later gives it back.
          button?.current?.focus();
          onSelect();
        }}
        className={classes(look, isDanger && 'text-bad')}
      >
        <Icon className={isDanger ? undefined : 'text-muted'} />
        {children}
      </Item>
    )
  );
}

export function MenuSeparator(): ReactNode {
  return <hr className="-mx-1 my-1" />;
}
