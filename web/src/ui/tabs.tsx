import { Tabs as Radix } from 'radix-ui';
import type { ReactNode } from 'react';
import { TAB } from './place-link.tsx';

interface TabsProps<Value extends string> {
  label: string;
  /** Each tab's value and its name. */
  tabs: Partial<Record<Value, string>>;
  value: Value;
  onChange(value: Value): void;
  /** Of the chosen tab. */
  children: ReactNode;
}

export function Tabs<Value extends string>({
  label,
  tabs,
  value,
  onChange,
  children,
}: TabsProps<Value>): ReactNode {
  return (
    <Radix.Root
      value={value}
      onValueChange={(next) => onChange(next as Value)}
      className="flex min-h-0 flex-1 flex-col"
    >
      <Radix.List aria-label={label} className="flex shrink-0 gap-1 overflow-x-auto border-b">
        {Object.entries<string | undefined>(tabs).map(([key, name]) => (
          <Radix.Trigger key={key} value={key} className={TAB}>
            {name}
          </Radix.Trigger>
        ))}
      </Radix.List>
      <Radix.Content value={value} className="flex min-h-0 flex-1 flex-col -outline-offset-2">
        {children}
      </Radix.Content>
    </Radix.Root>
  );
}
