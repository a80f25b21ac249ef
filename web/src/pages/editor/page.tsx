import { keepPreviousData } from '@tanstack/react-query';
import { useNavigate, useParams, useSearch } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { AgentView, BookView } from '../../../../src/api.ts';
import { ApiError } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Loaded } from '../../ui/states.tsx';
import { Title } from '../../ui/title.tsx';
import { bookPath, useKeptEdit } from './draft.ts';
import { Editor } from './editor.tsx';
import { Removed } from './removed.tsx';

export function EditorPage({ agent }: { agent: AgentView }): ReactNode {
  if (!agent.book) return null;
  if (agent.isArchived) return <Removed agent={agent} {...agent.book} />;
  return <Book path={agent.book.path} agent={agent} />;
}

/** By its path, since a book that has never been free of errors has no agent. */
export function BookPage(): ReactNode {
  const { path = '' } = useSearch({ strict: false });
  return <Book key={path} path={path} />;
}

function Book({ path, agent }: { path: string; agent?: AgentView }): ReactNode {
  const navigate = useNavigate();
  const address: { agent?: string } = useParams({ strict: false });
  const [edit] = useKeptEdit(agent?.id ?? path);
  // The editor stays, with its cursor, while the file is read at a new path.
  const query = useApi<BookView>(bookPath(path), {
    refreshOn: ['agents'],
    placeholderData: keepPreviousData,
  });

  // An agent's page hears of a move or a removal by itself.
  const isGone = !agent && query.error instanceof ApiError && query.error.status === 404;
  const lastKnown =
    isGone && edit ? { path, source: edit.base, revision: '', agent: null, diagnostics: [] } : undefined;

  // The address has the agent's name in it, which the save may have changed.
  async function follow({ agent: saved }: BookView): Promise<void> {
    if (saved && saved.slug !== address.agent) {
      await navigate({ to: '/agents/$agent/book', params: { agent: saved.slug }, replace: true });
    }
  }

  return (
    <>
      <Title>{`${path} · Retinue`}</Title>
      <Loaded isPage query={{ ...query, data: query.data ?? lastKnown }}>
        {(book) => <Editor book={book} agentId={agent?.id} isGone={isGone} onSaved={follow} />}
      </Loaded>
    </>
  );
}
