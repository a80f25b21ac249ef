import {
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  rmSync,
  type Stats,
} from 'node:fs';
import { dirname, join, posix } from 'node:path';
import * as z from 'zod';
import { confinedPath, openConfined, readConfined, writeConfined } from '../../base/confined-path.ts';
import { codeOf } from '../../base/errors.ts';

const FOLDER = 'knowledge';
/** The names of the copies. Nothing else tells them from the agent's own files, which may be read-only too. */
const LIST = `${FOLDER}/.retinue-copies.json`;
const MAX_LIST_BYTES = 64 * 2 ** 20;
const READ_ONLY = 0o444;

export interface Copy {
  /** Set as the copy's time of change, by which a later round knows that it is current. */
  indexedAt: number;
  /** Gives `null` if there is nothing to copy after all. */
  read(): Promise<string | Uint8Array | null>;
}

export function hasCopies(workspace: string): boolean {
  return existsSync(join(workspace, FOLDER));
}

/**
 * Makes the workspace's `knowledge/` hold these copies, by name, and no earlier ones. The agent's own files stay,
 * even in the place of a copy. A copy that fails stops no other, and the first failure is thrown at the end.
 */
export async function keepCopies(
  workspace: string,
  copies: Map<string, Copy>,
  upgradedAt: number,
): Promise<void> {
  const failures: unknown[] = [];
  const forEach = async (names: Iterable<string>, work: (name: string) => unknown): Promise<void> => {
    for (const name of names) {
      try {
        await work(name);
      } catch (error) {
        failures.push(error);
      }
    }
  };

  const listed = await readList(workspace);
  const ours = new Set(listed ?? unlistedCopies(workspace, '', upgradedAt));
  await forEach([...ours], (name) => {
    if (copies.has(name)) return;
    if (isReadOnly(entryAt(workspace, name))) remove(workspace, name);
    ours.delete(name);
  });
  await forEach(copies.keys(), (name) => {
    const entry = entryAt(workspace, name);
    // Where there is no list, a read-only file in the very place of a copy is taken for one.
    if (!entry || (!listed && isReadOnly(entry))) ours.add(name);
  });

  // The list comes first, so that what a crash leaves half written is known, and written again.
  await writeList(workspace, ours);

  const count = ours.size;
  await forEach(ours, async (name) => {
    if ((await write(workspace, name, copies.get(name))) === 'nothing') ours.delete(name);
  });
  if (ours.size < count) await writeList(workspace, ours);
  if (failures.length > 0) throw failures[0];
}

/** Format 1 kept no list. Its copies are the read-only files from before the upgrade. */
function unlistedCopies(workspace: string, folder: string, upgradedAt: number): string[] {
  if (!hasCopies(workspace)) return [];

  const names = readdirSync(pathOf(workspace, folder)).filter((name) => !name.startsWith('.'));
  return names.flatMap((name) => {
    const path = posix.join(folder, name);
    const entry = lstatSync(join(pathOf(workspace, folder), name));
    if (entry.isDirectory()) return unlistedCopies(workspace, path, upgradedAt);
    return isReadOnly(entry) && entry.mtimeMs < upgradedAt ? path : [];
  });
}

async function writeList(workspace: string, names: Set<string>): Promise<void> {
  if (names.size > 0) await writeConfined(workspace, LIST, JSON.stringify([...names]));
  else rmSync(confinedPath(workspace, LIST), { force: true });
}

/** `null` if there is none, or the agent has spoiled it. */
async function readList(workspace: string): Promise<string[] | null> {
  try {
    const text = String(await readConfined(workspace, LIST, MAX_LIST_BYTES));
    return z.array(z.string()).safeParse(JSON.parse(text)).data ?? null;
  } catch (error) {
    if (error instanceof SyntaxError || codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

/** The agent can write the list, so a name is confined to the folder as well as to the workspace. */
function pathOf(workspace: string, name: string): string {
  return confinedPath(confinedPath(workspace, FOLDER), name);
}

function entryAt(workspace: string, name: string): Stats | undefined {
  return lstatSync(pathOf(workspace, name), { throwIfNoEntry: false });
}

function isReadOnly(entry: Stats | undefined): boolean {
  return !!entry?.isFile() && (entry.mode & 0o777) === READ_ONLY;
}

/** With the folders that it leaves empty, in whose place a file may come. */
function remove(workspace: string, name: string): void {
  rmSync(pathOf(workspace, name));

  for (let folder = posix.dirname(name); folder !== '.'; folder = posix.dirname(folder)) {
    if (readdirSync(pathOf(workspace, folder)).length > 0) return;
    rmdirSync(pathOf(workspace, folder));
  }
}

async function write(
  workspace: string,
  name: string,
  copy: Copy | undefined,
): Promise<'nothing' | undefined> {
  const entry = entryAt(workspace, name);
  if (!copy || entry?.isDirectory() || (entry && Math.round(entry.mtimeMs) === copy.indexedAt)) return;

  if (entry) rmSync(pathOf(workspace, name));
  const content = await copy.read();
  if (content === null) return 'nothing';

  mkdirSync(dirname(pathOf(workspace, name)), { recursive: true });
  const flags = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL;
  const file = await openConfined(workspace, posix.join(FOLDER, name), flags);
  try {
    await file.writeFile(content);
    await file.chmod(READ_ONLY);
    await file.utimes(new Date(), new Date(copy.indexedAt));
  } catch (error) {
    // Half a copy would pass for the whole document.
    rmSync(pathOf(workspace, name), { force: true });
    throw error;
  } finally {
    await file.close();
  }
}
