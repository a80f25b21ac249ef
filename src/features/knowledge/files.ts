import type { Dirent, Stats } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { isInside } from '../../base/confined-path.ts';
import { codeOf, Fault, messageOf } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { tidy } from '../../book/tidy.ts';
import { locate } from '../../core/agents/library/locate.ts';
import type { LocalSource, Source } from './names.ts';

const MAX_FILES = 10_000;
const MAX_FILE_MIB = 64;
const MAX_SOURCE_MIB = 1024;
const MIB = 2 ** 20;
export const MAX_FILE_BYTES = MAX_FILE_MIB * MIB;

/** In a folder, what is plainly no document is passed over without a word. */
const HIDDEN = /^(?:\.|~\$|node_modules$|__MACOSX$|Thumbs\.db$|desktop\.ini$)|~$/;
const MEDIA = /\.(?:png|jpe?g|gif|webp|heic|bmp|tiff?|ico|svg|mp[34]|m4a|wav|ogg|mov|webm|woff2?|[ot]tf)$/i;
/** A book's tests hold the answers that it should find by itself, and may quote other people's chats. */
const TESTS = /\.test\.ya?ml$/i;
/** What was removed or replaced since its folder was read. */
const GONE = ['ENOENT', 'ENOTDIR'];

export interface SourceFile {
  /** The source's own name, and for a folder the path within it: `handbook/leave.md`. */
  name: string;
  /** Absolute. */
  path: string;
  size: number;
  /** Changes when the file does. */
  stamp: string;
  /** Why it could not even be looked at. It may then be a folder. */
  problem?: string;
}

/**
 * The files of a local source, in the order of their names. Throws a `Fault` if there are none or too many.
 * `onFolder` hears of each folder in which a change would change them, even if this fails.
 */
export async function listFiles(
  projectDir: string,
  source: LocalSource,
  onFolder: (folder: string) => void = () => {},
): Promise<SourceFile[]> {
  const written = resolve(projectDir, source.path);
  const name = source.name ?? basename(written);
  onFolder(nearestFolder(dirname(written)));

  const found = locate(written);
  if (!found) throw refusal("It does not exist. A path is read from the book's folder.");

  try {
    const root = await realpath(found);
    const entry = await stat(root);
    onFolder(dirname(root));
    if (entry.isFile()) return [fileAt(root, name, entry)];

    const files: SourceFile[] = [];
    await walk(root, name, { root, files, onFolder });
    return checked(files);
  } catch (error) {
    throw unreadable(error);
  }
}

/** As `listFiles`, but a URL has none, and neither has a source that cannot be listed. */
export async function entriesOf(projectDir: string, source: Source): Promise<SourceFile[]> {
  return source.kind === 'path' ? listFiles(projectDir, source).catch(() => []) : [];
}

/** The entries that are known to be files. */
export async function filesOf(projectDir: string, source: Source): Promise<SourceFile[]> {
  return (await entriesOf(projectDir, source)).filter(({ problem }) => !problem);
}

export function isPassedOver(name: string): boolean {
  return HIDDEN.test(name) || MEDIA.test(name) || TESTS.test(name);
}

export async function readSourceFile({ path, size, problem }: SourceFile): Promise<Buffer> {
  if (problem) throw refusal(problem);
  if (size > MAX_FILE_BYTES) {
    throw refusal(`It is larger than the limit of ${MAX_FILE_MIB} MiB. Split it.`);
  }

  return readFile(path).catch((error) => Promise.reject(unreadable(error)));
}

interface Walk {
  root: string;
  files: SourceFile[];
  onFolder(folder: string): void;
}

async function walk(folder: string, name: string, state: Walk): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  state.onFolder(folder);

  for (const entry of entries) {
    if (isPassedOver(entry.name)) continue;

    const path = join(folder, entry.name);
    const inner = posix.join(name, tidy(entry.name));
    await visit(entry, path, inner, state).catch((error) => {
      if (error instanceof Fault) throw error;
      if (GONE.includes(codeOf(error) ?? '')) return;

      const problem = unreadable(error).message;
      state.files.push({ name: inner, path, size: 0, stamp: problem, problem });
    });

    if (state.files.length > MAX_FILES) {
      throw refusal(`It holds more than the limit of ${count(MAX_FILES, 'file')}. Name a smaller folder.`);
    }
  }
}

async function visit(entry: Dirent, path: string, name: string, state: Walk): Promise<void> {
  if (entry.isDirectory()) return walk(path, name, state);

  // The book names this folder, and nothing that a link in it may point to elsewhere.
  const real = entry.isSymbolicLink() ? await realpath(path).catch(() => null) : path;
  if (!real || !isInside(state.root, real)) return;

  const file = await stat(real);
  if (file.isFile()) state.files.push(fileAt(real, name, file));
}

function checked(files: SourceFile[]): SourceFile[] {
  if (files.length === 0) throw refusal('The folder holds no documents.');
  if (files.reduce((total, { size }) => total + size, 0) > MAX_SOURCE_MIB * MIB) {
    throw refusal(`It holds more than the limit of ${MAX_SOURCE_MIB} MiB. Name a smaller folder.`);
  }

  const byName = new Map(files.map((file) => [file.name, file]));
  return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function fileAt(path: string, name: string, { size, mtimeMs, ctimeMs }: Stats): SourceFile {
  return { name, path, size, stamp: `${size} ${mtimeMs} ${ctimeMs}` };
}

function nearestFolder(path: string): string {
  return locate(path) ?? (dirname(path) === path ? path : nearestFolder(dirname(path)));
}

function unreadable(error: unknown): Fault {
  if (error instanceof Fault) return error;
  return refusal(
    codeOf(error) === 'EACCES' ? "Permission is denied. Let the server's user read it." : messageOf(error),
  );
}

function refusal(message: string): Fault {
  return new Fault('invalid', 'unreadable_source', message);
}
