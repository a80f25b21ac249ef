import type { UseQueryResult } from '@tanstack/react-query';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { DiffView } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { plural } from '../../ui/figures.ts';
import { Card } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { visible } from '../../ui/visible.ts';
import type { Scope } from './draft.ts';
import { type Commenting, Lines } from './lines.tsx';
import { Counts } from './status.tsx';

/** The most that the server gives of one file. */
const MAX_LINES = 5000;

type DiffProps = Commenting & { changeId: string };
type FileProps = DiffProps & { file: DiffView['files'][number] };

function useDiff(changeId: string, scope: Scope, path?: string, enabled = true): UseQueryResult<DiffView> {
  // What is between two commits never changes.
  const freshness = scope.uncommitted
    ? { refreshOn: ['changes' as const] }
    : { staleTime: 'static' as const };
  return useApi(withQuery(`changes/${changeId}/diff`, { ...scope, path }), { ...freshness, enabled });
}

export function ChangeDiff(props: DiffProps): ReactNode {
  return (
    <Loaded query={useDiff(props.changeId, props.scope)}>
      {({ files, totals }) => (
        <div className="flex flex-col gap-3 pt-4">
          <p className="text-muted text-sm">
            {plural(totals.files, 'file')} <Counts {...totals} />
            {files.length < totals.files && ` · The first ${plural(files.length, 'file')} are listed.`}
          </p>
          {files.map((file) => (
            <File key={file.path} file={file} {...props} />
          ))}
        </div>
      )}
    </Loaded>
  );
}

function File(props: FileProps): ReactNode {
  const { path, oldPath, status, isBinary } = props.file;
  const [isOpen, setOpen] = useState(true);

  return (
    <Card role="group" aria-label={path} className="overflow-hidden">
      <button
        type="button"
        aria-expanded={isOpen}
        className="flex w-full items-center gap-2 px-3 py-2 text-left -outline-offset-2 hover:bg-hover"
        onClick={() => setOpen(!isOpen)}
      >
        <ChevronRight className={isOpen ? 'size-3.5 rotate-90 text-faint' : 'size-3.5 text-faint'} />
        <code className="wrap-anywhere min-w-0 flex-1 font-medium text-xs">
          {visible(oldPath === null ? path : `${oldPath} → ${path}`)}
        </code>
        {status !== 'modified' && <Badge>{status}</Badge>}
        {!isBinary && <Counts {...props.file} />}
      </button>
      {isOpen && <Content {...props} />}
    </Card>
  );
}

function Content({ changeId, file, ...commenting }: FileProps): ReactNode {
  const [isAsked, setAsked] = useState(false);
  const alone = useDiff(changeId, commenting.scope, file.path, isAsked);
  const patch = file.patch ?? alone.data?.files[0]?.patch;
  if (patch) return <Lines path={file.path} patch={patch} {...commenting} />;

  const lines = file.added + file.removed;
  const isTooLarge = lines > MAX_LINES || alone.isSuccess;
  const reason = isTooLarge
    ? 'is too large to show. Take the branch to read it'
    : 'was left out of a large diff';

  return (
    <div className="flex flex-wrap items-center justify-between gap-2 border-t px-3 py-2 text-muted text-sm">
      {file.isBinary
        ? 'This is a binary file.'
        : `This file, with ${plural(lines, 'changed line')}, ${reason}.`}
      {alone.error && <p className="text-bad">{alone.error.message}</p>}
      {!file.isBinary && !isTooLarge && (
        <Button
          size="sm"
          isBusy={alone.isFetching}
          onClick={() => (isAsked ? alone.refetch() : setAsked(true))}
        >
          Show it
        </Button>
      )}
    </div>
  );
}
