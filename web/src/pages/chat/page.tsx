import type { ReactNode } from 'react';
import type { AgentView } from '../../../../src/http/routes/agents.ts';

export function NewChatPage(_: { agent: AgentView }): ReactNode {
  return null;
}

export function ChatPage(): ReactNode {
  return null;
}
