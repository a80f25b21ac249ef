import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';

/** Loads the next page of a list, if it has one. */
export function More({ query }: { query: UseInfiniteQueryResult<unknown> }): ReactNode {
  if (!query.hasNextPage) return null;

  return (
    <div className="flex justify-center p-2">
      <Button
        variant="ghost"
        size="sm"
        isBusy={query.isFetchingNextPage}
        onClick={() => query.fetchNextPage()}
      >
        {query.isFetchNextPageError ? 'That did not load. Try again' : 'Show more'}
      </Button>
    </div>
  );
}
