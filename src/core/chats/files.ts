import { join } from 'node:path';
import { sql } from 'kysely';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { clip, paragraphs } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import type { Reader } from '../../db/tables.ts';

/** A file as it was when it came. Its bytes lie outside every workspace, where no agent can change them. */
export interface StoredFile {
  id: string;
  chatId: string;
  name: string;
  mediaType: string;
  size: number;
  /** SHA-256, in hex. */
  hash: string;
  /** Of the agent's own copy: from its workspace, or absolute in a folder that it was lent. */
  path: string;
  createdAt: number;
}

declare module '../../db/tables.ts' {
  interface Tables {
    files: StoredFile;
    messageFiles: { messageId: string; place: number; fileId: string };
  }
}

export const MAX_MESSAGE_FILES = 20;

export const FileView = z.object({ id: z.string(), name: z.string(), mediaType: z.string(), size: z.int() });
export type FileView = z.infer<typeof FileView>;

export function viewOfFile({ id, name, mediaType, size }: StoredFile): FileView {
  return { id, name, mediaType, size };
}

/** Holds a folder for each chat that has files. */
export function filesDirOf(dataDir: string): string {
  return join(dataDir, 'files');
}

export function bytesPathOf(dataDir: string, { chatId, id }: Pick<StoredFile, 'chatId' | 'id'>): string {
  return join(filesDirOf(dataDir), chatId, id);
}

export async function insertFile(tx: Tx, file: StoredFile): Promise<void> {
  await tx.sql.insertInto('files').values(file).execute();
}

export function findFile({ sql }: Reader, id: string): Promise<StoredFile | undefined> {
  return sql.selectFrom('files').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Another chat's file is treated as one that does not exist. */
export function requireFiles(reader: Reader, chatId: string, ids: string[]): Promise<StoredFile[]> {
  return Promise.all(
    [...new Set(ids)].map(async (id) => {
      const file = await findFile(reader, id);
      if (file?.chatId === chatId) return file;

      const message = `This chat has no file "${clip(id, 80)}". Attach the file to it first, and send the id that you get.`;
      throw new Fault('not-found', 'unknown_file', message);
    }),
  );
}

export async function attachFiles(tx: Tx, messageId: string, files: StoredFile[], from = 0): Promise<void> {
  if (files.length === 0) return;

  await tx.sql
    .insertInto('messageFiles')
    .values(files.map(({ id }, at) => ({ messageId, place: from + at, fileId: id })))
    .execute();
}

export function filesOfMessages(
  { sql }: Reader,
  messageIds: string[],
): Promise<(StoredFile & { messageId: string })[]> {
  return sql
    .selectFrom('messageFiles')
    .innerJoin('files', 'files.id', 'fileId')
    .selectAll('files')
    .select('messageId')
    .where('messageId', 'in', ['', ...messageIds])
    .orderBy('place')
    .execute();
}

export function filesOfReply(
  { sql }: Reader,
  { chatId, position }: { chatId: string; position: number },
): Promise<StoredFile[]> {
  return sql
    .selectFrom('messages')
    .innerJoin('messageFiles', 'messageId', 'messages.id')
    .innerJoin('files', 'files.id', 'fileId')
    .selectAll('files')
    .where((eb) => eb.and({ 'messages.chatId': chatId, position, role: 'agent' as const }))
    .orderBy('place')
    .execute();
}

/** In a query of `messages`, so that the usual message, which has no files, costs no second query. */
export const FILE_COUNT = sql<number>`(select count(*) from "messageFiles" where "messageId" = messages.id)`;

/** A message as a harness is given it. A reply's files are links, so a model that imitates its history sends its next. */
export function withAttachments(role: 'user' | 'agent', text: string, files: StoredFile[]): string {
  const lines =
    role === 'user'
      ? files.map(({ path }) => `Attached file: ${path}`)
      : files.filter(({ path }) => !text.includes(`${path})`)).map(({ name, path }) => linkTo(name, path));
  return paragraphs(text, lines.join('\n'));
}

/** In Markdown, whatever the name and the path hold. */
export function linkTo(name: string, path: string, origin = ''): string {
  const target = encodeURI(path).replace(/[()#?]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
  return `[${name.replace(/[\\`*[\]<>&]/g, '\\$&')}](${origin}${target})`;
}
