import { createHash } from 'node:crypto';
import type { Start } from '../native.ts';
import { type Rpc, RpcError } from '../rpc.ts';
import { HarnessError } from '../warm-session.ts';
import { threadSettings } from './launch.ts';
import { ThreadOpened } from './protocol.ts';
import type { CodexSignIn } from './sign-in.ts';

/**
 * Starts or resumes the chat's thread. A resumed one keeps the instructions that it began with, so the
 * conversation's id ends in a digest of those it has heard, and it is told when they have changed.
 */
export async function openThread(
  rpc: Rpc,
  start: Start<CodexSignIn>,
): Promise<{ threadId: string; conversationId: string }> {
  const { instructions } = start.spec;
  const digest = createHash('sha256').update(instructions).digest('hex').slice(0, 16);
  const [knownId, knownDigest] = start.conversationId?.split(':') ?? [];

  const settings = threadSettings(start);
  const opened = knownId ? await resume(rpc, knownId, settings) : await rpc.call('thread/start', settings);
  const threadId = ThreadOpened.parse(opened).thread.id;

  if (knownId && knownDigest !== digest) {
    await tell(
      rpc,
      threadId,
      `Your instructions have changed. These replace the earlier ones:\n\n${instructions}`,
    );
  }
  return { threadId, conversationId: `${threadId}:${digest}` };
}

/** Adds a note from Retinue to what the model sees next. */
export async function tell(rpc: Rpc, threadId: string, text: string): Promise<void> {
  const note = { type: 'message', role: 'developer', content: [{ type: 'input_text', text }] };
  await rpc.call('thread/inject_items', { threadId, items: [note] });
}

async function resume(rpc: Rpc, threadId: string, settings: object): Promise<unknown> {
  try {
    return await rpc.call('thread/resume', { ...settings, threadId, excludeTurns: true });
  } catch (error) {
    // Missing, damaged or locked, it is rebuilt. A fault of another kind shows again when the new one starts.
    if (!(error instanceof RpcError)) throw error;
    throw new HarnessError('conversation-lost', `Codex cannot continue the conversation: ${error.message}`);
  }
}
