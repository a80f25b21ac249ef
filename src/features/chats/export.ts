import { sql } from 'kysely';
import type { Reader } from '../../db/tables.ts';
import { type Chat, viewOfChat } from '../../core/chats/chats.ts';
import { type MessageView, viewOfMessage } from '../../core/chats/messages.ts';
import { toolCallsOf } from '../../core/chats/tool-calls.ts';

/** Few, since each may hold megabytes. */
const MESSAGES_PER_READ = 20;

export async function* chatAsJson(db: Reader, chat: Chat): AsyncGenerator<string> {
  yield `{"chat":${JSON.stringify(viewOfChat(chat))},"messages":[`;

  let separator = '';
  for await (const message of inTurnOrder(db, chat.id)) {
    yield `${separator}\n${JSON.stringify(message)}`;
    separator = ',';
  }
  yield '\n]}\n';
}

export async function* chatAsMarkdown(db: Reader, chat: Chat, agentName: string): AsyncGenerator<string> {
  const speakers: Record<string, string> = { user: 'User', agent: agentName };
  yield `# ${chat.title ?? agentName}\n`;

  for await (const { role, createdAt, toolCalls, text } of inTurnOrder(db, chat.id)) {
    const calls = toolCalls.map(({ name, state }) => `- Tool \`${name}\`: ${state}\n`).join('');
    yield `\n## ${speakers[role] ?? 'Notice'}, ${createdAt}\n\n${calls && `${calls}\n`}${text}\n`;
  }
}

async function* inTurnOrder(db: Reader, chatId: string): AsyncGenerator<MessageView> {
  let last: { position: number; seq: number } | undefined = { position: 0, seq: 0 };

  while (last) {
    const { position, seq }: { position: number; seq: number } = last;
    const messages = await db.sql
      .selectFrom('messages')
      .selectAll()
      .where('chatId', '=', chatId)
      .where(sql<boolean>`(position, seq) > (${position}, ${seq})`)
      .orderBy('position')
      .orderBy('seq')
      .limit(MESSAGES_PER_READ)
      .execute();

    const replies = messages.filter(({ role }) => role === 'agent');
    const calls = await toolCallsOf(
      db,
      replies.flatMap(({ turnId }) => turnId ?? []),
    );
    for (const message of messages) {
      yield viewOfMessage(message, message.role === 'agent' ? (calls.get(message.turnId ?? '') ?? []) : []);
    }
    last = messages[MESSAGES_PER_READ - 1];
  }
}
