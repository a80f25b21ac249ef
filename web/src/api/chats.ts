import { type UseQueryOptions, type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { ChatView } from '../../../src/api.ts';
import { api } from './client.ts';
import { queryClient } from './queries.ts';

export function chatQuery(id: string): UseQueryOptions<ChatView> {
  const path = `chats/${encodeURIComponent(id)}`;
  return {
    queryKey: [path],
    queryFn: () => api.get(path),
    meta: { refreshOn: ['chats'] },
    staleTime: 10_000,
  };
}

export function useChat(id: string | undefined): UseQueryResult<ChatView> {
  return useQuery({ ...chatQuery(id ?? ''), enabled: !!id });
}

/** So that its page can open without asking for it first. */
export function rememberChat(chat: ChatView): void {
  queryClient.setQueryData([`chats/${chat.id}`], chat);
}

export async function startChat(agentId: string): Promise<string> {
  const chat = await api.post<ChatView>(`agents/${agentId}/chats`);
  // Stale from the start: its first message gives it a title, perhaps before its page listens for changes.
  queryClient.setQueryData([`chats/${chat.id}`], chat, { updatedAt: 0 });
  return chat.id;
}
