import { createContext } from 'react';
import type { AgentView } from '../../../../src/api.ts';

export interface Setting {
  /** A member may read a consultation with an agent that is otherwise hidden from them. */
  agent: AgentView | undefined;
  chatId?: string;
  /** The message or turn that a link led to. */
  soughtId?: string;
  openConsultation(chatId: string): void;
}

export const SettingContext = createContext<Setting>({ agent: undefined, openConsultation() {} });

/** Shows the end of the chat, where a message that is sent or retried goes. */
export const ToEndContext = createContext<() => void>(() => {});
