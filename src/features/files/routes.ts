import { type FileHandle, open } from 'node:fs/promises';
import pLimit from 'p-limit';
import * as z from 'zod';
import { codeOf, Fault } from '../../base/errors.ts';
import { MAX_ATTACHMENT_BYTES } from '../../core/chats/attachments.ts';
import { findChat, lockChat } from '../../core/chats/chats.ts';
import { keepUpload, removeFiles } from '../../core/chats/file-store.ts';
import {
  bytesPathOf,
  FileView,
  findFile,
  insertFile,
  type StoredFile,
  viewOfFile,
} from '../../core/chats/files.ts';
import type { Core } from '../../core/core.ts';
import { chatFor, maySeeChat } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';
import { readBody } from '../../http/body.ts';
import { sendDownload } from '../../http/download.ts';
import { hangUpOf } from '../../http/hang-up.ts';
import { type Route, route } from '../../http/route.ts';
import { FilePreview, previewOf } from './preview.ts';

const DELETED = new Fault('not-found', 'unknown_chat', 'The chat was deleted while the file was being sent.');

export function fileRoutes(deps: Core): Route[] {
  // Each may take a thread, and much memory.
  const inTurn = pLimit(2);

  return [
    route({
      method: 'POST',
      path: '/api/v1/chats/:id/attachments',
      summary: 'Store the body as a file of the chat. Send its id with a message',
      access: 'member',
      query: z.object({ name: z.string().min(1).max(1000) }),
      answer: FileView.extend({ path: z.string().describe("Of the agent's copy, from its workspace") }),
      status: 201,
      async handle({ user, params, query, c }) {
        const chat = await chatFor(deps, user, params.id);
        if (chat.kind === 'team') {
          throw new Fault(
            'conflict',
            'read_only_chat',
            'A consultation is read-only. Attach the file to a chat of your own.',
          );
        }

        const content = await readBody(c.env.incoming, MAX_ATTACHMENT_BYTES);
        const file = await keepUpload(deps, chat, { name: query.name, content });
        await deps.db
          .write(async (tx) => {
            await lockChat(tx, chat.id);
            // It may have been deleted while the body arrived.
            if (!(await findChat(tx, chat.id))) throw DELETED;
            await insertFile(tx, file);
          })
          .catch(async (error) => {
            if (error === DELETED) await removeFiles(deps, chat);
            throw error;
          });
        return { ...viewOfFile(file), path: file.path };
      },
    }),
    route({
      method: 'GET',
      path: '/api/v1/files/:id',
      summary: 'Download a file of a chat, as it was when it came',
      access: 'member',
      async handle({ user, params, c }) {
        const file = await fileFor(deps, user, params.id);
        return sendDownload(c, await openBytes(deps, file), file.name);
      },
    }),
    route({
      method: 'GET',
      path: '/api/v1/files/:id/preview',
      summary: 'Read the beginning of a text file, a table or a document',
      access: 'member',
      answer: FilePreview,
      async handle({ user, params, c }) {
        const file = await fileFor(deps, user, params.id);
        const unwanted = hangUpOf(c);

        return inTurn(async () => {
          const bytes = await openBytes(deps, file);
          return previewOf(await bytes.readFile().finally(() => bytes.close()), file.name, unwanted);
        });
      },
    }),
  ];
}

async function fileFor(deps: Core, user: User, id: string): Promise<StoredFile> {
  const file = await findFile(deps.db, id);
  const chat = file && (await findChat(deps.db, file.chatId));
  if (file && chat && maySeeChat(deps, user, chat)) return file;

  throw new Fault('not-found', 'unknown_file', "There is no such file. A chat's messages list its files.");
}

function openBytes({ config }: Core, file: StoredFile): Promise<FileHandle> {
  return open(bytesPathOf(config.dataDir, file)).catch((error) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    const message = "The file is gone from the server's disk. An admin can restore it from a backup.";
    throw new Fault('not-found', 'file_lost', message);
  });
}
