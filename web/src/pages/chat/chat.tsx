import type { ReactNode } from 'react';
import type { AgentView } from '../../../../src/http/routes/agents.ts';

export function Chat(_: { agent: AgentView; chatId?: string; onStarted?(chatId: string): void }): ReactNode {
  return null;
}
