import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { ChangedAgent, MentionView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { readAll, useAction } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { plural } from '../../ui/figures.ts';
import { Notice } from '../../ui/notice.tsx';
import { toast } from '../../ui/toast.tsx';

export function useMentions(agentId: string): UseQueryResult<MentionView[]> {
  return useQuery({
    queryKey: ['all mentions', agentId],
    queryFn: () => readAll<MentionView>(`agents/${agentId}/mentions`),
    meta: { refreshOn: ['agents'] },
  });
}

export function announceMending(done: string, { mended, left }: ChangedAgent): void {
  toast(`${done} ${mended.length > 0 ? `Mended: ${mended.join(', ')}.` : ''}`.trim());
  if (left.length > 0) toast(`These could not be mended, so edit them yourself: ${left.join(', ')}.`, 'bad');
}

/** The lines of other books that a change would break, with the offer to mend them as a field named `mend`. */
export function MendField({
  mentions,
  children,
}: {
  mentions: MentionView[];
  children: ReactNode;
}): ReactNode {
  if (mentions.length === 0) return <p className="text-muted text-sm">No other book needs a change.</p>;

  return (
    <div className="flex flex-col gap-3 text-sm">
      <ul aria-label="Books that refer to it" className="divide-y rounded-xl border bg-sunken">
        {mentions.map(({ path, line, keyword, text, by }) => (
          <li key={`${path} ${line} ${by}`} className="wrap-anywhere px-3 py-2">
            <p className="text-muted text-xs">
              {path}, line {line}
            </p>
            <p className="line-clamp-2 font-mono text-xs">
              {keyword} {text}
            </p>
          </li>
        ))}
      </ul>
      <label className="flex items-start gap-2.5">
        <input type="checkbox" name="mend" defaultChecked className="mt-0.5 size-4 shrink-0 accent-accent" />
        <span>{children}</span>
      </label>
    </div>
  );
}

/** However the agent was renamed: in the editor, on disk or by a pull. */
export function StaleMentions({ agent }: { agent: { id: string; name: string } }): ReactNode {
  const stale = useMentions(agent.id).data?.filter(({ by }) => by === 'former-name') ?? [];
  const paths = [...new Set(stale.map(({ path }) => path))];
  const mend = useAction(() => api.post<ChangedAgent>(`agents/${agent.id}/mend`), {
    onSuccess: (mending) => announceMending(`The name is ${agent.name}.`, mending),
  });
  if (paths.length === 0) return null;

  return (
    <Notice
      tone="warn"
      className="m-3 mb-0"
      actions={
        <Button size="sm" isBusy={mend.isPending} onClick={() => mend.mutate()}>
          Mend {plural(paths.length, 'book')}
        </Button>
      }
    >
      A former name of {agent.name} is still used in {paths.join(', ')}, where it now finds nobody.
    </Notice>
  );
}
