import { createHash } from 'node:crypto';
import { THINKING_LEVELS, type ThinkingLevel } from '../../book/definition.ts';
import type { TurnRequest } from '../contract.ts';
import type { Start } from '../native.ts';
import { type Rpc, RpcError } from '../rpc.ts';
import { HarnessError } from '../warm-session.ts';
import { threadSettings } from './launch.ts';
import { ModelList, ThreadOpened } from './protocol.ts';
import type { CodexSignIn } from './sign-in.ts';

/**
 * Starts or resumes the chat's thread, and returns its id and its model.
 *
 * A resumed one keeps the instructions that it began with. So the conversation's id ends in a digest of
 * those it has heard, and it is told when they have changed.
 */
export async function openThread(
  rpc: Rpc,
  start: Start<CodexSignIn>,
  emit: TurnRequest['emit'],
): Promise<{ id: string; model?: string | null }> {
  const { instructions } = start.spec;
  const digest = createHash('sha256').update(instructions).digest('hex').slice(0, 16);
  const [knownId, knownDigest] = start.conversationId?.split(':') ?? [];

  const thinking = await thinkingOf(rpc, start);
  if (thinking !== start.spec.thinking) {
    emit({
      type: 'warning',
      message: `This model has no thinking level "${start.spec.thinking}", so "${thinking}" is used.`,
    });
  }

  const settings = threadSettings(start, thinking);
  const opened = knownId ? await resume(rpc, knownId, settings) : await rpc.call('thread/start', settings);
  const { thread, model } = ThreadOpened.parse(opened);
  const threadId = thread.id;

  if (knownId && knownDigest !== digest) {
    await tell(
      rpc,
      threadId,
      `Your instructions have changed. These replace the earlier ones:\n\n${instructions}`,
    );
  }
  emit({ type: 'conversation', id: `${threadId}:${digest}` });
  return { id: threadId, model };
}

/** Codex passes on a level that the model lacks, for the API to refuse. Only the top two are ever missing. */
async function thinkingOf(rpc: Rpc, { spec, signIn }: Start<CodexSignIn>): Promise<ThinkingLevel | null> {
  if (spec.thinking !== 'xhigh' && spec.thinking !== 'max') return spec.thinking;

  const name = spec.model.name ?? signIn.routing.model;
  const { data } = ModelList.parse(await rpc.call('model/list', { includeHidden: true }));
  const known = data.find(({ model, isDefault }) => (name ? model === name : isDefault));
  const offered = known?.supportedReasoningEfforts.map(({ reasoningEffort }) => reasoningEffort) ?? [];

  const upToAsked = THINKING_LEVELS.slice(0, THINKING_LEVELS.indexOf(spec.thinking) + 1);
  return upToAsked.findLast((level) => offered.includes(level)) ?? spec.thinking;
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
