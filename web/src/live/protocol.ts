import type { Delta } from '../../../src/core/chats/events.ts';
import type { MessageView } from '../../../src/core/chats/messages.ts';
import type { ToolCall } from '../../../src/core/chats/tool-calls.ts';
import type { Subject } from '../../../src/features/chats/changes.ts';
import type { ApprovalView } from '../../../src/core/approvals/approval.ts';
import type { TurnView } from '../../../src/core/turns/turn.ts';

export type ChatEvent = { chatId: string } & (
  | { type: 'message'; id: number; data: MessageView }
  | { type: 'turn'; id: number; data: TurnView }
  | { type: 'tool'; id: number; data: ToolCall & { turnId: string } }
  | { type: 'approval'; id: number; data: ApprovalView }
  | { type: 'delta' | 'thinking'; id: null; data: Omit<Delta, 'type'> }
  | { type: 'reset'; id: number }
);

/** A tab says all that it follows: each chat, with the last event that it has of it. */
export type FromTab = { type: 'follow'; chats: [chatId: string, after: number][] } | { type: 'leave' };

export type ToTab =
  | { type: 'chat'; event: ChatEvent }
  | { type: 'changed'; subjects: Subject[] }
  | { type: 'status'; isConnected: boolean };
