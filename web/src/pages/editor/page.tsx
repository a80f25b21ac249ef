import type { ReactNode } from 'react';
import type { AgentView } from '../../../../src/http/routes/agents.ts';

export function EditorPage(_: { agent: AgentView }): ReactNode {
  return null;
}
