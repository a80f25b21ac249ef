import { paragraphs } from '../../base/text.ts';
import { type Chat, viewOfChat } from '../../core/chats/chats.ts';
import type { FileView } from '../../core/chats/files.ts';
import { messagesAfter } from '../../core/chats/listing.ts';
import type { Message, MessageView } from '../../core/chats/messages.ts';
import { viewsOfMessages } from '../../core/chats/messages.ts';
import type { Core } from '../../core/core.ts';
import type { Reader } from '../../db/tables.ts';

/** Few, since each may hold megabytes. */
const MESSAGES_PER_READ = 20;

export async function* chatAsJson({ db }: Core, chat: Chat): AsyncGenerator<string> {
  yield `{"chat":${JSON.stringify(viewOfChat(chat))},"messages":[`;

  let separator = '';
  for await (const message of inTurnOrder(db, chat.id)) {
    yield `${separator}\n${JSON.stringify(message)}`;
    separator = ',';
  }
  yield '\n]}\n';
}

export async function* chatAsMarkdown(
  { db, agents }: Core,
  chat: Chat,
  nameFile = ({ name }: FileView): string => name,
): AsyncGenerator<string> {
  const agentName = agents.require(chat.agentId).name;
  const speakers: Record<string, string> = { user: 'User', agent: agentName };
  yield `# ${chat.title ?? agentName}\n`;

  for await (const { role, author, createdAt, toolCalls, text, files } of inTurnOrder(db, chat.id)) {
    const calls = toolCalls.map(({ name, state }) => `- Tool \`${name}\`: ${state}\n`).join('');
    yield `\n## ${author?.name ?? speakers[role] ?? 'Notice'}, ${createdAt}\n\n${calls && `${calls}\n`}${paragraphs(text, ...files.map((file) => `File: ${nameFile(file)}`))}\n`;
  }
}

async function* inTurnOrder(db: Reader, chatId: string): AsyncGenerator<MessageView> {
  let last: { position: number; seq: number } | undefined = { position: 0, seq: 0 };

  while (last) {
    const messages: Message[] = await messagesAfter(db, chatId, last, MESSAGES_PER_READ);
    yield* await viewsOfMessages(db, messages);
    last = messages[MESSAGES_PER_READ - 1];
  }
}
