import { Link, useRouter } from '@tanstack/react-router';
import { X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { useChat } from '../../api/chats.ts';
import { buttonClass, IconButton } from '../../ui/button.tsx';
import { Drawer } from '../../ui/dialog.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Consultation } from './consultation.tsx';

interface DrawerProps {
  chatId: string;
  onOpen(chatId: string): void;
  onClose(): void;
}

export function ConsultationDrawer({ chatId, onOpen, onClose }: DrawerProps): ReactNode {
  const router = useRouter();
  useEffect(() => router.subscribe('onBeforeNavigate', onClose), [router, onClose]);

  return (
    <Drawer title="Consultation" side="right" onClose={onClose}>
      <div className="flex h-12 shrink-0 items-center gap-1 border-b pr-2 pl-4 md:pl-6">
        <span aria-hidden className="mr-auto font-semibold">
          Consultation
        </span>
        <Link
          to="/chats/$chat"
          params={{ chat: chatId }}
          className={buttonClass({ variant: 'ghost', size: 'sm' })}
        >
          Open as a page
        </Link>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </div>
      <Loaded query={useChat(chatId)}>
        {(chat) => <Consultation key={chat.id} chat={chat} onOpen={onOpen} />}
      </Loaded>
    </Drawer>
  );
}
