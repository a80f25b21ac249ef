import type { ApprovalView, Delta, MessageView, Subject, ToolCall, TurnView } from '../../../src/api.ts';

export type ChatEvent = { chatId: string } & (
  | { type: 'message'; id: number; data: MessageView }
  | { type: 'turn'; id: number; data: TurnView }
  | { type: 'tool'; id: number; data: ToolCall & { turnId: string } }
  | { type: 'approval'; id: number; data: ApprovalView }
  | { type: 'delta' | 'thinking'; id: null; data: Omit<Delta, 'type'> }
  | { type: 'reset'; id: number }
);

/** A tab says all that it follows: each chat, with the last event that it has of it. A worker has no storage to read the proof from. */
export type FromTab =
  { type: 'follow'; proof: string; chats: [chatId: string, after: number][] } | { type: 'leave' };

export type ToTab =
  | { type: 'chat'; event: ChatEvent }
  | { type: 'changed'; subjects: Subject[] }
  | { type: 'status'; isConnected: boolean };
