import { clip, paragraphs } from '../../base/text.ts';
import { localTime } from '../../base/time-zone.ts';
import { slugOf } from '../../book/slug.ts';
import { type Chat, viewOfChat } from '../../core/chats/chats.ts';
import type { FileView } from '../../core/chats/files.ts';
import type { ToolCall } from '../../core/chats/tool-calls.ts';
import type { Core } from '../../core/core.ts';
import { stretchOf } from '../../core/turns/transcript.ts';
import { type ListedMessage, listed } from './listed.ts';
import type { TurnDetail } from './turn-routes.ts';

/** Few, since each may hold megabytes. */
const MESSAGES_PER_READ = 20;
const TITLE_CHARS = 40;

const SOURCES: Partial<Record<string, string>> = {
  'wake-up': 'Wake-up',
  review: 'Review of plans',
  webhook: 'Webhook',
  file: 'Dropped file',
  teammate: 'Question',
};

export interface Wording {
  timeZone: string;
  nameFile?(file: FileView): string;
}

/** Without an extension. Titles repeat, so the end of the id tells a day's chats apart. */
export function exportNameOf({ agents }: Core, chat: Chat): string {
  const title = chat.title && slugOf(clip(chat.title, TITLE_CHARS));
  const day = viewOfChat(chat).createdAt.slice(0, 10);
  return [agents.require(chat.agentId).slug, day, title, chat.id.slice(-6)].filter(Boolean).join('-');
}

export async function* chatAsJson(core: Core, chat: Chat): AsyncGenerator<string> {
  yield `{"chat":${JSON.stringify(viewOfChat(chat))},"messages":[`;

  let separator = '';
  for await (const messages of byTurn(core, chat.id)) {
    for (const message of messages) {
      yield `${separator}\n${JSON.stringify(message)}`;
      separator = ',';
    }
  }
  yield '\n]}\n';
}

export async function* chatAsMarkdown(core: Core, chat: Chat, wording: Wording): AsyncGenerator<string> {
  const agentName = core.agents.require(chat.agentId).name;
  yield `# ${chat.title ?? agentName}\n`;

  for await (const messages of byTurn(core, chat.id)) yield turnAsMarkdown(messages, agentName, wording);
}

/** As the screen has it: the message and any that steered it, and then one outcome. */
function turnAsMarkdown(
  messages: ListedMessage[],
  agentName: string,
  { timeZone, nameFile = ({ name }) => name }: Wording,
): string {
  const section = (speaker: string, time: string, ...parts: (string | undefined)[]): string =>
    `\n## ${speaker}, ${localTime(Date.parse(time), timeZone)}\n\n${paragraphs(...parts)}\n`;
  const contentOf = ({ text, files }: ListedMessage): string =>
    paragraphs(text, ...files.map((file) => `File: ${nameFile(file)}`));

  const questions = messages.filter(({ role }) => role === 'user');
  const notices = messages.filter(({ role }) => role === 'notice');
  const reply = messages.find(({ role }) => role === 'agent');
  const turn = questions[0]?.turn;

  const asked = questions.map((question) => {
    const speaker = question.author?.name ?? SOURCES[question.turn?.source ?? ''] ?? 'User';
    return section(speaker, question.createdAt, contentOf(question));
  });
  const time = reply?.createdAt ?? turn?.endedAt ?? turn?.createdAt ?? notices[0]?.createdAt;
  if (!time) return asked.join('');

  const setbacks = reply || turn ? notices.filter(({ setback }) => setback) : [];
  const current = turn?.state === 'failed' && setbacks.findLast(({ setback }) => setback === 'failure');
  const outcome = section(
    reply || turn ? agentName : 'Notice',
    time,
    folded(setbacks.filter((notice) => notice !== current)),
    listOfCalls(reply?.toolCalls ?? turn?.toolCalls ?? []),
    reply ? contentOf(reply) : (turn?.partialText ?? ''),
    ...notices.filter((notice) => !setbacks.includes(notice)).map(({ text }) => quoted(text)),
    turn && !reply ? quoted(statusOf(turn)) : '',
  );
  return [...asked, outcome].join('');
}

function statusOf({ state, error, waitingFor }: TurnDetail): string {
  if (state === 'failed') return `This turn failed. ${error?.message}`;
  if (state === 'cancelled') return !error || error.code === 'cancelled' ? 'Stopped.' : error.message;
  return waitingFor?.message ?? 'Still working.';
}

function listOfCalls(calls: ToolCall[]): string {
  return calls.map(({ name, state }) => `- Tool \`${name}\`: ${state}`).join('\n');
}

function folded(setbacks: ListedMessage[]): string {
  if (setbacks.length === 0) return '';

  const summary = `<details><summary>${setbacks.length === 1 ? '1 earlier try' : `${setbacks.length} earlier tries`}</summary>`;
  return paragraphs(summary, ...setbacks.map(({ text }) => quoted(text)), '</details>');
}

function quoted(text: string): string {
  return text.replace(/^/gm, '> ');
}

/** The messages of each turn, or one that has no turn. */
async function* byTurn(core: Core, chatId: string): AsyncGenerator<ListedMessage[]> {
  for (let after: number | null = 0; after !== null; ) {
    const { messages, newer } = await stretchOf(core.db, chatId, { after, limit: MESSAGES_PER_READ });
    const all = await listed(core, messages, true);

    for (const place of new Set(all.map(({ position }) => position))) {
      yield all.filter(({ position }) => position === place);
    }
    after = newer;
  }
}
