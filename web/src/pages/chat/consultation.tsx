import { Link } from '@tanstack/react-router';
import { CornerUpLeft, Lock } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { ChatView } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { useChat } from '../../api/chats.ts';
import { Loaded } from '../../ui/states.tsx';
import { SettingContext } from './context.ts';
import { TranscriptView } from './transcript.tsx';
import { useTranscript } from './use-transcript.ts';

interface ConsultationProps {
  chat: ChatView;
  soughtId?: string;
  onOpen(chatId: string): void;
}

/** A team chat: to be read, live, and followed back to where it was asked. */
export function Consultation({ chat, soughtId, onOpen }: ConsultationProps): ReactNode {
  const { data: agents } = useAgents();
  const agent = agents?.find(({ id }) => id === chat.agentId);
  const setting = useMemo(() => ({ agent, soughtId, openConsultation: onOpen }), [agent, soughtId, onOpen]);
  const reading = useTranscript(chat.id, soughtId);

  const { data: origin } = useChat(chat.origin?.chatId);
  const asker = agents?.find(({ id }) => id === origin?.agentId)?.name ?? 'An agent';
  const isOwnAccount = reading.data?.exchanges.some(({ question }) => question?.turnId === null);

  return (
    <SettingContext value={setting}>
      <Loaded query={reading}>
        {(transcript) => <TranscriptView transcript={transcript} readOn={reading.readOn} />}
      </Loaded>

      <div className="flex shrink-0 flex-wrap items-center justify-center gap-x-4 gap-y-1 border-t bg-sunken px-4 py-3 text-muted text-sm *:flex *:items-center *:gap-1.5">
        <span>
          <Lock className="size-3.5" />
          {isOwnAccount
            ? `${asker}’s own account: the teammate did not run.`
            : `${asker} asked this. It is read-only.`}
        </span>
        {chat.origin && (
          <Link
            to="/chats/$chat"
            params={{ chat: chat.origin.chatId }}
            search={{ message: chat.origin.turnId }}
            className="link"
          >
            <CornerUpLeft className="size-3.5" /> Where it was asked
          </Link>
        )}
      </div>
    </SettingContext>
  );
}
