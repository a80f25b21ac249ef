import type { Topic } from '../db/signals.ts';
import { topic } from '../db/signals.ts';
/** What a client may want to read again. */
export type Subject =
  | 'agents'
  | 'turns'
  | 'chats'
  | 'approvals'
  | 'plans'
  | 'server'
  | 'webhooks'
  | 'knowledge'
  | 'changes'
  | 'marks'
  | 'previews'
  | 'channels'
  | 'errands';

/** The news by which a feature tells clients to read a subject of its own again. */
export function changed(subject: Subject): Topic {
  return topic(`changed ${subject}`);
}
