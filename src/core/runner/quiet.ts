import type { HistoryMessage } from '../../harness/contract.ts';

export const QUIET_REPLY = 'NOTHING_TO_REPORT';

/** Models dress the word in Markdown, quotes and full stops. With any other word beside it, it is a report. */
export function isQuietReply(text: string): boolean {
  return text.length < 100 && /^nothingtoreport$/i.test(text.replace(/^```\w*$|[^\p{L}\p{N}]/gmu, ''));
}

/** Of the times that one message got a quiet reply, keeps the last. Else each wake-up would pay for all before it. */
export function withoutQuietRepeats<Message extends HistoryMessage>(history: Message[]): Message[] {
  const lastAsked = new Map<string, number>();
  const repeats = new Set<number>();

  for (const [at, { role, text }] of history.entries()) {
    const reply = history[at + 1];
    if (role !== 'user' || reply?.role !== 'agent' || !isQuietReply(reply.text)) continue;

    const earlier = lastAsked.get(text);
    if (earlier !== undefined) repeats.add(earlier).add(earlier + 1);
    lastAsked.set(text, at);
  }
  return history.filter((_, at) => !repeats.has(at));
}
