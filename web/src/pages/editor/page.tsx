import { useNavigate, useSearch } from '@tanstack/react-router';
import { Archive, Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentView, BookView, VersionView } from '../../../../src/api.ts';
import { ApiError, api } from '../../api/client.ts';
import { queryClient, useAction, useApi } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { bookPath } from './draft.ts';
import { Editor } from './editor.tsx';

export function EditorPage({ agent }: { agent: AgentView }): ReactNode {
  if (!agent.book) return <Empty icon={Lock} title="Only admins can read and edit books" />;
  if (agent.isArchived) return <Archived agent={agent} {...agent.book} />;
  return <Book path={agent.book.path} slug={agent.slug} />;
}

/** By its path, since a book that has never been free of errors has no agent. */
export function BookPage(): ReactNode {
  const { path = '' } = useSearch({ strict: false });
  return <Book path={path} />;
}

function Book({ path, slug }: { path: string; slug?: string }): ReactNode {
  const navigate = useNavigate();
  const query = useApi<BookView>(bookPath(path), { refreshOn: ['agents'] });
  const isGone = query.error instanceof ApiError && query.error.status === 404;

  // The address has the agent's name in it, which the save may have changed.
  async function follow({ agent }: BookView): Promise<void> {
    if (agent && agent.slug !== slug) {
      await navigate({ to: '/agents/$agent/book', params: { agent: agent.slug }, replace: true });
    }
    await queryClient.invalidateQueries();
  }

  return (
    <>
      <title>{`${path} · Retinue`}</title>
      <Loaded query={query}>
        {(book) => <Editor key={path} book={book} isGone={isGone} onSaved={follow} />}
      </Loaded>
    </>
  );
}

function Archived({ agent, path, version }: { agent: AgentView; path: string; version: number }): ReactNode {
  const restore = useAction(async () => {
    const { source } = await api.get<VersionView>(`agents/${agent.id}/versions/${version}`);
    await api.put('books/file', { path, source, revision: null });
  });

  return (
    <Empty
      icon={Archive}
      title={`${path} is gone`}
      action={
        <Button variant="primary" isBusy={restore.isPending} onClick={() => restore.mutate()}>
          Write version {version} back
        </Button>
      }
    >
      {agent.name} is archived. Its chats, plans and memory are kept, and come back with its book.
    </Empty>
  );
}
