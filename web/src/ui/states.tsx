import type { UseQueryResult } from '@tanstack/react-query';
import { CloudOff, LoaderCircle, type LucideIcon, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api/client.ts';
import { Button } from './button.tsx';
import { Title } from './title.tsx';
import { Told } from './told.tsx';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** It is all that the page shows, so its title is the page's heading and the tab's. */
  isPage?: boolean;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, isPage, action, children }: EmptyProps): ReactNode {
  const Heading = isPage ? 'h1' : 'p';

  return (
    <div className="m-auto flex max-w-md flex-col items-center px-6 py-12 text-center">
      {isPage && <Title>{`${title} · Retinue`}</Title>}
      <span className="mb-3 grid size-10 place-items-center rounded-xl bg-hover text-muted">
        <Icon className="size-5" />
      </span>
      <Heading className="font-medium">{title}</Heading>
      {children && <p className="wrap-anywhere mt-1 text-balance text-muted text-sm">{children}</p>}
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}

/** Shows itself only after a moment, so that a quick answer does not flicker. */
export function Loading(): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="grid flex-1 animate-late place-items-center p-10">
      <LoaderCircle className="size-5 animate-spin text-faint" />
    </div>
  );
}

export function Failed({
  error,
  retry,
  isPage,
}: {
  error: Error;
  retry?(): unknown;
  isPage?: boolean;
}): ReactNode {
  const isMissing = error instanceof ApiError && error.status === 404;

  return (
    <div role="alert" className="flex flex-1">
      <Empty
        icon={isMissing ? SearchX : CloudOff}
        title={isMissing ? 'This is not here' : 'This did not load'}
        isPage={isPage}
        action={retry && !isMissing && <Button onClick={() => retry()}>Try again</Button>}
      >
        <Told>{error.message}</Told>
      </Empty>
    </div>
  );
}

interface LoadedProps<Data> {
  query: Pick<UseQueryResult<Data>, 'data' | 'error'> & { refetch(): unknown };
  /** The whole page depends on it. */
  isPage?: boolean;
  children(data: Data): ReactNode;
}

/** Renders a query's data once it is there, and until then that it is loading or has failed. */
export function Loaded<Data>({
  query: { data, error, refetch },
  isPage,
  children,
}: LoadedProps<Data>): ReactNode {
  if (data !== undefined) return children(data);
  return error ? <Failed error={error} retry={refetch} isPage={isPage} /> : <Loading />;
}
