import { hash } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { getMimeType, mimes } from 'hono/utils/mime';
import { confinedPath } from '../../base/confined-path.ts';
import { messageOf } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { printable, storable } from '../../base/text.ts';
import type { Core } from '../core.ts';
import { withPerson, workspacesOf } from '../people/space.ts';
import { userById } from '../people/users.ts';
import { removeAttachments, saveAttachment } from './attachments.ts';
import type { Chat } from './chats.ts';
import { bytesPathOf, filesDirOf, type StoredFile } from './files.ts';

// Bytes are on disk before any row names them, and are removed only after their rows.

const OFFICE = 'application/vnd.openxmlformats-officedocument';
const MEDIA_TYPES = {
  ...mimes,
  md: 'text/markdown',
  tsv: 'text/tab-separated-values',
  heic: 'image/heic',
  docx: `${OFFICE}.wordprocessingml.document`,
  xlsx: `${OFFICE}.spreadsheetml.sheet`,
  pptx: `${OFFICE}.presentationml.presentation`,
};

export interface Upload {
  name: string;
  content: Uint8Array;
}

export type Home = Pick<Chat, 'id' | 'agentId' | 'ownerId'>;

export function mediaTypeOf(name: string): string {
  return getMimeType(name.toLowerCase(), MEDIA_TYPES)?.replace(/;.*/, '') ?? 'application/octet-stream';
}

/** Keeps the bytes of a file that the agent has at `path`. The caller inserts the row. */
export async function keepFile(
  { config, db }: Core,
  chatId: string,
  { name: given, content }: Upload,
  path: string,
): Promise<StoredFile> {
  const name = storable(printable(given.split(/[/\\]/).at(-1) ?? '')).replace(/[\n\t]/g, ' ') || 'file';
  const file = {
    id: newId(),
    chatId,
    name,
    mediaType: mediaTypeOf(name),
    size: content.length,
    hash: hash('sha256', content, 'hex'),
    path,
    createdAt: db.now(),
  };

  const target = bytesPathOf(config.dataDir, file);
  await mkdir(dirname(target), { recursive: true });
  await writeFile(target, content, { flag: 'wx', flush: true });
  return file;
}

/** The same for a file from a person, of which the agent gets a copy in its workspace. */
export async function keepUpload(core: Core, chat: Home, upload: Upload): Promise<StoredFile> {
  const path = await saveAttachment(await workspaceOf(core, chat), chat.id, upload.name, upload.content);
  return keepFile(core, chat.id, upload, path);
}

/** For uploads whose rows could not be written. */
export async function discardUploads(core: Core, chat: Home, files: StoredFile[]): Promise<void> {
  for (const file of files) {
    await rm(bytesPathOf(core.config.dataDir, file), { force: true });
    await rm(confinedPath(await workspaceOf(core, chat), file.path), { force: true });
  }
}

/** For a chat that has been deleted. Never rejects. */
export async function removeFiles(core: Core, chat: Home): Promise<void> {
  try {
    await rm(join(filesDirOf(core.config.dataDir), chat.id), { recursive: true, force: true });
    // Its owner may have been removed since, and with them what says whose space it was in.
    for (const workspace of workspacesOf(core.agents.require(chat.agentId)))
      await removeAttachments(workspace, chat.id);
  } catch (error) {
    core.log.warn(`The files of the deleted chat ${chat.id} were left. ${messageOf(error)}`);
  }
}

async function workspaceOf({ db, agents }: Core, chat: Home): Promise<string> {
  return withPerson(agents.require(chat.agentId), await userById(db, chat.ownerId)).workspace;
}
