import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { More } from './more.tsx';
import { Card } from './page.tsx';
import { Loaded } from './states.tsx';

interface RowsProps<Item> {
  query: UseInfiniteQueryResult<Item[]>;
  empty?: ReactNode;
  /** An item's `<li>`, with its key. */
  children(item: Item, index: number): ReactNode;
}

/** A paged list in a card, in each of its states. */
export function Rows<Item>({ query, empty, children }: RowsProps<Item>): ReactNode {
  return (
    <Card className="flex flex-col overflow-hidden">
      <Loaded query={query}>
        {(items) => (items.length === 0 ? empty : <ul className="divide-y">{items.map(children)}</ul>)}
      </Loaded>
      <More query={query} />
    </Card>
  );
}
