import { useNavigate, useParams, useSearch } from '@tanstack/react-router';
import { Braces, Download, FileArchive, Pencil, Trash2 } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useCallback, useState } from 'react';
import type { AgentView, ChatView } from '../../../../src/api.ts';
import { useAgent } from '../../api/agents.ts';
import { useChat } from '../../api/chats.ts';
import { ApiError, apiUrl } from '../../api/client.ts';
import { AgentFrame } from '../../shell/agent-frame.tsx';
import { MenuItem, MenuSeparator } from '../../ui/menu.tsx';
import { Failed, Loaded, Loading } from '../../ui/states.tsx';
import { Title } from '../../ui/title.tsx';
import { Chat } from './chat.tsx';

const Consultation = lazy(async () => ({ default: (await import('./consultation.tsx')).Consultation }));
const RenameDialog = lazy(async () => ({ default: (await import('./dialogs.tsx')).RenameDialog }));
const DeleteDialog = lazy(async () => ({ default: (await import('./dialogs.tsx')).DeleteDialog }));

function useOpenChat(): (chatId: string) => void {
  const navigate = useNavigate();
  return useCallback((chat) => void navigate({ to: '/chats/$chat', params: { chat } }), [navigate]);
}

export function NewChatPage({ agent }: { agent: AgentView }): ReactNode {
  return (
    <>
      <Title>{`${agent.name} · Retinue`}</Title>
      <h1 className="sr-only">New chat with {agent.name}</h1>
      <Chat agent={agent} onStarted={useOpenChat()} autoFocus />
    </>
  );
}

export function ChatPage(): ReactNode {
  const query = useChat(useParams({ strict: false }).chat);

  // It may be deleted while it is open.
  if (query.error instanceof ApiError && query.error.status === 404)
    return <Failed error={query.error} isPage />;
  return (
    <Loaded query={query} isPage>
      {(chat) => <FramedChat key={chat.id} chat={chat} />}
    </Loaded>
  );
}

function FramedChat({ chat }: { chat: ChatView }): ReactNode {
  const { message } = useSearch({ strict: false });
  const query = useAgent(chat.agentId);
  const openChat = useOpenChat();
  const [dialog, setDialog] = useState<'rename' | 'delete'>();
  const close = (): void => setDialog(undefined);

  const title = chat.title ?? 'Untitled';
  const download = (format: string): void =>
    location.assign(apiUrl(`chats/${chat.id}/export?format=${format}`));
  const menu = (
    <>
      {chat.kind === 'user' && (
        <MenuItem icon={Pencil} onSelect={() => setDialog('rename')}>
          Rename chat…
        </MenuItem>
      )}
      <MenuItem icon={Download} onSelect={() => download('markdown')}>
        Export as Markdown
      </MenuItem>
      <MenuItem icon={Braces} onSelect={() => download('json')}>
        Export as JSON
      </MenuItem>
      <MenuItem icon={FileArchive} onSelect={() => download('zip')}>
        Export with files (ZIP)
      </MenuItem>
      {chat.kind === 'user' && (
        <>
          <MenuSeparator />
          <MenuItem icon={Trash2} isDanger onSelect={() => setDialog('delete')}>
            Delete chat…
          </MenuItem>
        </>
      )}
    </>
  );

  const consultation = chat.kind === 'team' && (
    <Suspense fallback={<Loading />}>
      <Consultation key={message} chat={chat} soughtId={message} onOpen={openChat} />
    </Suspense>
  );
  // The teammate may be hidden from a member who can read the consultation.
  if (consultation && query.error) return consultation;

  return (
    <Loaded query={query} isPage>
      {(agent) => (
        <AgentFrame agent={agent} chat={{ title, menu }}>
          <Title>{`${title} · ${agent.name}`}</Title>
          {consultation || <Chat agent={agent} chatId={chat.id} soughtId={message} autoFocus />}
          <Suspense>
            {dialog === 'rename' && <RenameDialog chat={chat} onClose={close} />}
            {dialog === 'delete' && <DeleteDialog chat={chat} slug={agent.slug} onClose={close} />}
          </Suspense>
        </AgentFrame>
      )}
    </Loaded>
  );
}
