import { lstatSync, type Stats } from 'node:fs';
import { copyFile, mkdir, readlink, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { confinedPath, readConfined } from '../../../base/confined-path.ts';
import type { Checkout } from './checkout.ts';
import { FileIndex } from './file-index.ts';

export interface Uncommitted {
  paths: string[];
  /** The commit that they differ from. */
  commit: string;
  /** The files as they are, unless there is too much to keep. */
  tree: string | null;
}

const MAX_FILES = 1000;
const MAX_BYTES = 20 * 2 ** 20;

export async function uncommittedIn(checkout: Checkout, commit: string): Promise<Uncommitted | undefined> {
  const index = new FileIndex(checkout);
  const paths = (await index.changedFrom(commit)).filter((path) => !isBehindFile(checkout, path));
  if (paths.length === 0) return undefined;

  // The paths say enough where a file cannot be read, or git refuses its name.
  return { paths, commit, tree: await snapshot(checkout, index, paths).catch(() => null) };
}

/** Git looks through a link that has replaced a folder. What it finds there is not the agent's to know. */
function isBehindFile(checkout: Checkout, path: string): boolean {
  try {
    return lstatSync(checkout.absolute(dirname(path)), { throwIfNoEntry: false })?.isDirectory() === false;
  } catch {
    return true;
  }
}

/** Git is given copies. The agent can read what it stores, and could swap a folder for a link while it reads. */
async function snapshot(checkout: Checkout, index: FileIndex, all: string[]): Promise<string | null> {
  if (all.length > MAX_FILES) return null;

  // A name that ends in a slash is a repository of its own.
  const paths = all.filter((path) => !path.endsWith('/'));
  const entries = paths.map((path) => ({
    path,
    stats: lstatSync(checkout.entry(path), { throwIfNoEntry: false }),
  }));
  if (entries.reduce((sum, { stats }) => sum + (stats?.size ?? 0), 0) > MAX_BYTES) return null;

  const { repository } = checkout;
  return repository.withScratch(async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, 'index'), GIT_WORK_TREE: join(scratch, 'files') };
    await copyFile(index.path, env.GIT_INDEX_FILE);
    await mkdir(env.GIT_WORK_TREE);
    for (const { path, stats } of entries) if (stats) await copy(checkout, path, stats, env.GIT_WORK_TREE);

    const input = paths.map((path) => `${path}\0`).join('');
    await repository.git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { env, input });
    return (await repository.git(['write-tree'], { env })).trim();
  });
}

/** A link stays a link, and a submodule's folder is left empty. A pipe or a socket is no file. */
async function copy(checkout: Checkout, path: string, stats: Stats, root: string): Promise<void> {
  const folder = confinedPath(root, dirname(path));
  const target = join(folder, basename(path));
  await mkdir(stats.isDirectory() ? target : folder, { recursive: true });

  if (stats.isSymbolicLink()) await symlink(await readlink(checkout.entry(path)), target);
  else if (stats.isFile()) {
    const content = await readConfined(checkout.workspace, checkout.inside(path), MAX_BYTES);
    await writeFile(target, content, { flag: 'wx', mode: stats.mode & 0o100 ? 0o700 : 0o600 });
  }
}
