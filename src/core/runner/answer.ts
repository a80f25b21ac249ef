import type { StoredFile } from '../chats/files.ts';
import { isReport } from '../turns/turn.ts';
import type { LiveAttempt } from './live-attempt.ts';
import { isQuietReply, QUIET_REPLY } from './quiet.ts';
import { unfenced } from './reply-format.ts';
/** What a turn's harness answered, as it is stored, shown and sent. */
export interface Answer {
  text: string;
  isQuiet: boolean;
  /** Why it may not be whole. */
  caveat: string | null;
  files?: StoredFile[];
}

const NO_FINAL_MESSAGE =
  'The agent ended its turn after a tool call, with no final message. Its tool calls show what it did.';

/** Thinking that a server left in the text. Some chat templates write the opening tag themselves. */
const THOUGHTS =
  /^\s*<(think|thinking|thought|reasoning)>[\s\S]*?<\/\1>|^(?![\s\S]*<think>)[\s\S]*?\n<\/think>\n/i;

/**
 * Decides it, for every harness. Whoever waited for the reply saw it grow, and keeps all of it. A report, or a reply in
 * JSON, is the final message alone. Gives nothing if the harness neither said nor did anything.
 */
export function answerOf({ turn, agent, progress }: LiveAttempt, given?: string): Answer | undefined {
  const { reply } = progress;
  reply.endMessage();

  const final = withoutThoughts(reply.text.slice(progress.finalOffset));
  const said = final || withoutThoughts(reply.text);
  if (!said && !progress.hasCalledTools) return undefined;

  if (turn.replyFormat) return { text: unfenced(said), isQuiet: false, caveat: given ?? null };

  const suffix = agent.definition.messageSuffix ?? '';
  // A model that sees the suffix in its history may write it itself.
  const hasSuffix = said.endsWith(suffix);
  if (
    isReport(turn) &&
    !given &&
    isQuietReply(hasSuffix ? said.slice(0, said.length - suffix.length) : said)
  ) {
    return { text: QUIET_REPLY, isQuiet: true, caveat: null };
  }

  const caveat = given ?? (progress.isMidway || !final ? NO_FINAL_MESSAGE : null);
  const ending = hasSuffix ? '' : `\n\n${suffix}`;
  reply.append(ending);
  reply.endMessage();
  return { text: isReport(turn) ? said + ending : reply.text, isQuiet: false, caveat };
}

function withoutThoughts(text: string): string {
  return text.replace(THOUGHTS, '').trim();
}
