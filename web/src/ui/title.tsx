import { createContext, type ReactNode, use } from 'react';

/** How many things need the reader. */
export const WaitingContext = createContext(0);

/** The tab's title, which begins with that number. */
export function Title({ children }: { children: string }): ReactNode {
  const waiting = use(WaitingContext);
  return <title>{waiting > 0 ? `(${waiting}) ${children}` : children}</title>;
}
