import { lstatSync, readdirSync, renameSync, rmSync, type Stats } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { confinedPath } from '../../base/confined-path.ts';
import { codeOf } from '../../base/errors.ts';
import { replaceFile } from '../../base/replace-file.ts';

export const QUEUED = 'messages/queued';

export type Shelf = 'finished' | 'failed';

/** In the order of their names. Editors and copying tools give their temporary files hidden or other names. */
export function queuedNames(workspace: string): string[] {
  try {
    return readdirSync(confinedPath(workspace, QUEUED))
      .filter((name) => /^[^.~].*\.book$/is.test(name))
      .sort();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
    throw error;
  }
}

/** Of the entry itself, even if it is a link. */
export function statQueued(workspace: string, name: string): Stats | undefined {
  return lstatSync(`${confinedPath(workspace, QUEUED)}/${name}`, { throwIfNoEntry: false });
}

/** Differs whenever the file was written, replaced or dropped again. */
export function stampOf({ size, mtimeMs, ctimeMs }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs}`;
}

export function removeQueued(workspace: string, name: string): void {
  rmSync(confinedPath(workspace, `${QUEUED}/${name}`), { force: true });
}

/** Whoever waits for the file never reads half of it. */
export async function shelve(workspace: string, shelf: Shelf, name: string, content: string): Promise<void> {
  await mkdir(confinedPath(workspace, `messages/${shelf}`), { recursive: true });
  replaceFile(confinedPath(workspace, `messages/${shelf}/${name}`), content);
}

/** Moves an entry as it is. A rename follows no link at its end, so this serves for links and folders too. */
export async function setAside(workspace: string, name: string, newName: string): Promise<void> {
  const folder = confinedPath(workspace, 'messages/failed');
  await mkdir(folder, { recursive: true });
  renameSync(`${confinedPath(workspace, QUEUED)}/${name}`, `${folder}/${newName}`);
}
