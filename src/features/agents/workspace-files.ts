import { constants } from 'node:fs';
import { type FileHandle, lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { confinedPath, isInside, openConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { codeOf, Fault } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';

export interface Entry {
  name: string;
  kind: 'folder' | 'file' | 'link' | 'other';
}

const PREVIEW_BYTES = 256 * 1024;

/** Folders first. A workspace that no turn has made yet is empty. */
export function listFolder(workspace: string, path: string): Promise<Entry[]> {
  return explained(path, async () => {
    const folder = confinedPath(workspace, path);
    const found = await readdir(folder, { withFileTypes: true }).catch((error) => {
      if (codeOf(error) === 'ENOENT' && isInside(folder, workspace)) return [];
      throw error;
    });

    const entries = found.map((entry): Entry => {
      if (entry.isSymbolicLink()) return { name: entry.name, kind: 'link' };
      return { name: entry.name, kind: entry.isDirectory() ? 'folder' : entry.isFile() ? 'file' : 'other' };
    });
    const byName = new Intl.Collator('en', { numeric: true }).compare;
    return entries.sort(
      (a, b) => Number(b.kind === 'folder') - Number(a.kind === 'folder') || byName(a.name, b.name),
    );
  });
}

/** Nothing for an entry that the agent has removed since it was listed. */
export async function measure(
  workspace: string,
  path: string,
  name: string,
): Promise<{ size: number; mtimeMs: number } | undefined> {
  return lstat(join(confinedPath(workspace, path), name)).catch(() => undefined);
}

export function openFile(workspace: string, path: string): Promise<FileHandle> {
  return explained(path, () => openConfined(workspace, path, constants.O_RDONLY));
}

/** The start of a file as text, or `null` if it is not text. */
export async function previewFile(
  workspace: string,
  path: string,
): Promise<{ size: number; text: string | null; isCut: boolean }> {
  const file = await openFile(workspace, path);
  try {
    const { size } = await file.stat();
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(Math.min(size, PREVIEW_BYTES)) });
    const isCut = size > bytesRead;

    // The cut may have fallen inside a character, which has four bytes at the most.
    for (const dropped of isCut ? [0, 1, 2, 3] : [0]) {
      const text = textOf(buffer.subarray(0, bytesRead - dropped));
      if (text !== null) return { size, text, isCut };
    }
    return { size, text: null, isCut };
  } finally {
    await file.close();
  }
}

function textOf(bytes: Buffer): string | null {
  try {
    return decodeText(bytes);
  } catch (error) {
    if (error instanceof Fault) return null;
    throw error;
  }
}

async function explained<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const code = codeOf(error) ?? '';
    const named = `"${clip(path, 200)}"`;
    if (['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes(code)) {
      throw new Fault(
        'not-found',
        'unknown_file',
        `The workspace has no file or folder ${named}. Look in the folder above it.`,
      );
    }
    if (code === 'ENXIO') throw new Fault('invalid', 'not_a_file', `${named} is not a regular file.`);
    if (code === 'EACCES') {
      throw new Fault(
        'forbidden',
        'unreadable_file',
        `Permission to read ${named} is denied. Let the server's user read it.`,
      );
    }
    throw error;
  }
}
