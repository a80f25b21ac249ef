import { Trash2 } from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import type { DocumentView } from '../../../../src/api.ts';
import { api, withQuery } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Badge, type Tone } from '../../ui/badge.tsx';
import { IconButton } from '../../ui/button.tsx';
import { CitationContext } from '../../ui/citation.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { fileSize } from '../../ui/figures.ts';
import { toast } from '../../ui/toast.tsx';
import { ChooseFiles } from './choose-files.tsx';

const STATES: Record<DocumentView['state'], [Tone, string]> = {
  indexing: ['accent', 'Being read'],
  ready: ['good', 'Ready'],
  failed: ['bad', 'Unreadable'],
};

export function DocumentRow({ path, document }: { path: string; document: DocumentView }): ReactNode {
  const { source, name, state, error, size, isEditable } = document;
  const open = use(CitationContext);
  const [isAsking, setAsking] = useState(false);

  const address = withQuery(path, { source, name });
  const replace = useAction((file: File) => api.put(address, file), {
    onSuccess: () => toast(`Replaced ${name}`),
  });
  const remove = useAction(() => api.delete(address), { onSuccess: () => setAsking(false) });
  const isSource = `/${source}`.endsWith(`/${name}`);
  const [tone, label] = STATES[state];

  return (
    <li className="flex min-h-12 flex-wrap items-center gap-x-3 gap-y-1 px-4 py-2 text-sm">
      <div className="wrap-anywhere min-w-0 flex-1 basis-56">
        <button
          type="button"
          className="text-left font-medium enabled:hover:underline"
          disabled={state === 'indexing'}
          onClick={() => open?.({ name })}
        >
          {name}
        </button>
        {error && <p className="text-muted">{error}</p>}
      </div>
      {size !== null && <span className="text-muted tabular-nums">{fileSize(size)}</span>}
      <Badge tone={tone}>{label}</Badge>

      {isEditable && (
        <ChooseFiles
          size="sm"
          variant="ghost"
          aria-label={`Replace ${name}`}
          accept={name.match(/\.\w+$/)?.[0]}
          isBusy={replace.isPending}
          onFiles={([file]) => file && replace.mutate(file)}
        >
          Replace
        </ChooseFiles>
      )}
      {isEditable && !isSource && (
        <IconButton icon={Trash2} size="sm" label={`Remove ${name}`} onClick={() => setAsking(true)} />
      )}
      {isAsking && (
        <Confirm
          title={`Remove ${name}?`}
          description="Its file is deleted, for every agent whose book names this folder."
          verb="Remove"
          isBusy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </li>
  );
}
