import { constants } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { extname } from 'node:path';
import { confinedPath, openConfined, writeConfined } from '../../base/confined-path.ts';
import { codeOf, Fault } from '../../base/errors.ts';

export const ATTACHMENTS = 'attachments';
export const MAX_ATTACHMENT_BYTES = 25 * 2 ** 20;

/** In any script, this many fit the 255 bytes that a file system allows a name. */
const STEM_CHARS = 48;
const EXTENSION_CHARS = 12;

/** Saves a file in its chat's folder, under a name that nothing has yet. Returns its path in the workspace. */
export async function saveAttachment(
  workspace: string,
  chatId: string,
  name: string,
  content: Uint8Array,
): Promise<string> {
  const folder = folderOf(chatId);
  await mkdir(confinedPath(workspace, folder), { recursive: true }).catch((error) => {
    if (codeOf(error) !== 'EEXIST' && codeOf(error) !== 'ENOTDIR') throw error;
    throw new Fault(
      'conflict',
      'not_a_folder',
      `A file in the workspace is in the way of the folder "${folder}". Remove it.`,
    );
  });

  const [stem, extension] = safeName(name);
  for (let copy = 1; ; copy++) {
    const path = `${folder}/${stem}${copy === 1 ? '' : `-${copy}`}${extension}`;
    if (await create(workspace, path, content)) return path;
  }
}

export async function removeAttachments(workspace: string, chatId: string): Promise<void> {
  await rm(confinedPath(workspace, folderOf(chatId)), { recursive: true, force: true });
}

function folderOf(chatId: string): string {
  return `${ATTACHMENTS}/${chatId}`;
}

/** A name that an agent can pass to a shell unquoted, and that is neither hidden nor an option. */
export function safeName(name: string): [stem: string, extension: string] {
  const safe = (name.split(/[/\\]/).at(-1) ?? '')
    .normalize()
    .replace(/[^\p{L}\p{N}\p{M}._-]+/gu, '-')
    .replace(/^[.-]+|[.-]+$|-+(?=\.)/g, '');

  const extension = extname(safe).length <= EXTENSION_CHARS ? extname(safe) : '';
  const stem = [...safe.slice(0, safe.length - extension.length)].slice(0, STEM_CHARS).join('');
  return [stem || 'file', extension];
}

/** Says no if the name is taken. */
async function create(workspace: string, path: string, content: Uint8Array): Promise<boolean> {
  try {
    const file = await openConfined(
      workspace,
      path,
      constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL,
    );
    await file.close();
    // The empty file only holds the name.
    await writeConfined(workspace, path, content).catch(async (error) => {
      await rm(confinedPath(workspace, path), { force: true });
      throw error;
    });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}
