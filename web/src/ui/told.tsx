import { Children, createContext, type ReactNode, use } from 'react';
import { fullTime } from './time.tsx';
import { wordedFor } from './wording.ts';

export const IsAdminContext = createContext(true);

/** Words of the server's, with times in the reader's zone and only advice that the reader can follow. */
export function Told({ children }: { children: ReactNode }): ReactNode {
  const reader = { isAdmin: use(IsAdminContext), timeOf: fullTime };
  return Children.map(children, (child) => (typeof child === 'string' ? wordedFor(reader, child) : child));
}
