import { type ComponentProps, type ReactNode, useId } from 'react';
import { Input } from './field.tsx';

/** Suggests time zones, and takes any text: the server knows names that a browser does not list. */
export function ZoneInput(props: ComponentProps<'input'>): ReactNode {
  const list = useId();

  return (
    <>
      <Input list={list} autoComplete="off" spellCheck={false} {...props} />
      <datalist id={list}>
        {[...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])].map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}
