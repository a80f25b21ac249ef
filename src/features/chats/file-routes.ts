import { hash } from 'node:crypto';
import { mkdir, open, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { getMimeType } from 'hono/utils/mime';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { storable } from '../../base/text.ts';
import { MAX_ATTACHMENT_BYTES, removeAttachments, saveAttachment } from '../../core/chats/attachments.ts';
import type { Chat } from '../../core/chats/chats.ts';
import { findChat } from '../../core/chats/chats.ts';
import type { StoredFile } from '../../core/chats/files.ts';
import {
  bytesPathOf,
  FileView,
  filesDirOf,
  findFile,
  insertFile,
  viewOfFile,
} from '../../core/chats/files.ts';
import type { Core } from '../../core/core.ts';
import { chatFor, maySeeChat } from '../../core/people/access.ts';
import { withPerson } from '../../core/people/space.ts';
import { userById } from '../../core/people/users.ts';
import { readBody } from '../../http/body.ts';
import { sendDownload } from '../../http/download.ts';
import { type Route, route } from '../../http/route.ts';

export function fileRoutes(deps: Core): Route[] {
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
        const file = await store(deps, chat, query.name, content);
        return { ...viewOfFile(file), path: file.path };
      },
    }),
    route({
      method: 'GET',
      path: '/api/v1/files/:id',
      summary: 'Download a file of a chat, as it was when it came',
      access: 'member',
      async handle({ user, params, c }) {
        const file = await findFile(deps.db, params.id);
        const chat = file && (await findChat(deps.db, file.chatId));
        if (!file || !chat || !maySeeChat(deps, user, chat)) {
          throw new Fault(
            'not-found',
            'unknown_file',
            "There is no such file. A chat's messages list its files.",
          );
        }
        return sendDownload(c, await open(bytesPathOf(deps.config.dataDir, file)), file.name);
      },
    }),
  ];
}

async function store(core: Core, chat: Chat, given: string, content: Buffer): Promise<StoredFile> {
  const name = storable(given.split(/[/\\]/).at(-1) || 'file');
  const file = {
    id: newId(),
    chatId: chat.id,
    name,
    mediaType: getMimeType(name.toLowerCase())?.replace(/;.*/, '') ?? 'application/octet-stream',
    size: content.length,
    hash: hash('sha256', content, 'hex'),
    path: await saveAttachment(await workspaceOf(core, chat), chat.id, name, content),
    createdAt: core.db.now(),
  };

  // The bytes are on disk before any row names them.
  const path = bytesPathOf(core.config.dataDir, file);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content, { flag: 'wx', flush: true });
  await core.db.write((tx) => insertFile(tx, file));
  return file;
}

async function workspaceOf({ db, agents }: Core, chat: Chat): Promise<string> {
  return withPerson(agents.require(chat.agentId), await userById(db, chat.ownerId)).workspace;
}

/** For a chat that has been deleted. */
export async function removeFiles(core: Core, chat: Chat): Promise<void> {
  await rm(join(filesDirOf(core.config.dataDir), chat.id), { recursive: true, force: true });
  await removeAttachments(await workspaceOf(core, chat), chat.id);
}
