import { constants, existsSync, lstatSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { confinedPath, openConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { slugOf } from '../../book/slug.ts';
import type { Reader } from '../../db/tables.ts';
import { documentsOf, textOf } from './documents.ts';
import { filesOf, MAX_FILE_BYTES, readSourceFile } from './files.ts';
import type { SourceStatus } from './source.ts';

const FOLDER = 'knowledge';
const READ_ONLY = 0o444;

interface Copy {
  /** Set as the copy's time of change, by which a later round knows that it is current. */
  indexedAt: number;
  read(): Promise<string | Uint8Array>;
}

export function hasCopies(workspace: string): boolean {
  return existsSync(join(workspace, FOLDER));
}

/**
 * Makes the workspace's `knowledge/` hold the sources: plain text in UTF-8, and any other file as it is with
 * its text beside it. Files there that are not read-only are the agent's own, and stay.
 */
export async function copyKnowledge(
  { db, projectDir }: { db: Reader; projectDir: string },
  workspace: string,
  sources: SourceStatus[],
): Promise<void> {
  const copies = new Map<string, Copy>();

  for (const status of sources) {
    for (const [name, copy] of await copiesOf(db, projectDir, status)) {
      const path = posix.join(FOLDER, name);
      copies.set(copies.has(path) ? posix.join(FOLDER, status.id, name) : path, copy);
    }
  }

  if (hasCopies(workspace)) removeStale(workspace, FOLDER, copies);
  for (const [path, copy] of copies) {
    if (!existsSync(confinedPath(workspace, path))) await write(workspace, path, copy);
  }
}

async function copiesOf(
  db: Reader,
  projectDir: string,
  { id, source }: SourceStatus,
): Promise<[string, Copy][]> {
  const files = new Map((await filesOf(projectDir, source)).map((file) => [file.name, file]));
  const copies: [string, Copy][] = [];

  for (const document of await documentsOf(db, id)) {
    if (!document.isLive) continue;

    const { indexedAt } = document;
    const text = { indexedAt, read: () => textOf(db, document.id) };
    const file = files.get(document.name);

    if (document.error) {
      // A harness may well read what we cannot, such as a scan.
      const read = file && file.size <= MAX_FILE_BYTES && (() => readSourceFile(file));
      if (read) copies.push([document.name, { indexedAt, read }]);
      continue;
    }

    if (source.kind === 'url') copies.push([`${slugOf(document.name.replace(/^\w+:/, ''))}.txt`, text]);
    else if (document.isConverted) copies.push([`${document.name}.txt`, text]);

    if (file) {
      const read = async (): Promise<string | Uint8Array> =>
        document.isConverted ? readSourceFile(file) : decodeText(await readSourceFile(file));
      copies.push([document.name, { indexedAt, read }]);
    }
  }
  return copies;
}

function removeStale(workspace: string, folder: string, copies: Map<string, Copy>): void {
  for (const name of readdirSync(confinedPath(workspace, folder))) {
    const path = posix.join(folder, name);
    const absolute = join(workspace, path);
    const entry = lstatSync(absolute);
    const copy = copies.get(path);

    if (entry.isDirectory() && !copy) removeStale(workspace, path, copies);
    else if (copy ? Math.round(entry.mtimeMs) !== copy.indexedAt : (entry.mode & 0o777) === READ_ONLY) {
      rmSync(absolute, { recursive: true, force: true });
    }
  }
}

async function write(workspace: string, path: string, { indexedAt, read }: Copy): Promise<void> {
  const content = await read();
  mkdirSync(dirname(confinedPath(workspace, path)), { recursive: true });

  const file = await openConfined(workspace, path, constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL);
  try {
    await file.writeFile(content);
    await file.chmod(READ_ONLY);
    await file.utimes(new Date(), new Date(indexedAt));
  } catch (error) {
    // Half a copy would pass for a file of the agent's own, and never be written again.
    rmSync(confinedPath(workspace, path), { force: true });
    throw error;
  } finally {
    await file.close();
  }
}
