import { lstatSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fieldsOf } from '../git/git.ts';
import { copyOfSubmodule, submodulesOf } from '../git/submodules.ts';
import { Checkout } from './checkout.ts';
import { bringBack } from './commits.ts';
import { readHead, readRefs } from './refs.ts';

export interface Inspection {
  /** The commit of each branch. The server's copy has them all. */
  branches: Map<string, string>;
  /** Branches whose commits are damaged. */
  unreadable: string[];
  /** The branch that it is on. There is none during a rebase or a merge. */
  current: string | undefined;
  uncommitted: Uncommitted | undefined;
  /** It has a stash or a worktree, neither of which is brought back. */
  hasMore: boolean;
}

export interface Uncommitted {
  paths: string[];
  /** The commit that they differ from. */
  commit: string;
  /** The files as they are, unless there is too much to keep. */
  tree: string | null;
}

/** What stands for a commit that is checked out on no branch. */
const DETACHED = 'detached';
const UNDER_WAY = ['rebase-merge', 'rebase-apply', 'MERGE_HEAD', 'CHERRY_PICK_HEAD', 'BISECT_LOG'];
const MAX_SNAPSHOT_FILES = 1000;
const MAX_SNAPSHOT_BYTES = 20 * 2 ** 20;

/** Reads what the agent has done in a checkout, and changes nothing there. */
export async function inspect(checkout: Checkout): Promise<Inspection> {
  const refs = await readRefs(checkout);
  const head = await readHead(checkout);
  const isBusy = UNDER_WAY.some((name) => checkout.has('.git', name));

  const all = new Map(
    [...refs].flatMap(([name, id]) =>
      name.startsWith('refs/heads/') ? [[name.slice(11), id] as const] : [],
    ),
  );
  const isDetached = head.commit && !isBusy && !all.has(DETACHED);
  if (head.commit && isDetached) all.set(DETACHED, head.commit);

  const known = await bringBack(checkout, [...all.values()]);
  const branches = new Map([...all].filter(([, id]) => known.has(id)));
  const name = isDetached ? DETACHED : head.branch;
  const commit = isBusy ? undefined : branches.get(name ?? '');

  return {
    branches,
    unreadable: [...all.keys()].filter((it) => !branches.has(it)),
    current: commit && name,
    uncommitted: commit ? await uncommittedIn(checkout, commit) : undefined,
    hasMore: refs.has('refs/stash') || checkout.has('.git', 'worktrees'),
  };
}

/** Whether it has nothing but its branches. Whether those are kept is for the caller to say. */
export async function isTidy(checkout: Checkout, inspection: Inspection): Promise<boolean> {
  const { branches, unreadable, current, uncommitted, hasMore } = inspection;
  const commit = branches.get(current ?? '');
  if (!commit || uncommitted || hasMore || unreadable.length > 0) return false;

  for (const submodule of await submodulesOf(checkout.repository, commit)) {
    const copy = copyOfSubmodule(checkout.repository, submodule.path);
    const inner = new Checkout(copy, checkout.workspace, checkout.inside(submodule.path));
    if (!inner.has() || readdirSync(inner.absolute()).length === 0) continue;
    if (!copy.exists || !inner.has('.git', 'HEAD')) return false;

    const found = await inspect(inner);
    if (!(await isTidy(inner, found))) return false;
    for (const id of found.branches.values()) {
      if (id !== submodule.commit && !(await copy.isInSource(id))) return false;
    }
  }
  return true;
}

/** Has our index say that the files are those of this commit, and note which of them really are. */
export async function indexAs(checkout: Checkout, commit: string): Promise<void> {
  // Only a git that was killed leaves one.
  await rm(`${checkout.index}.lock`, { force: true });
  await checkout.readFiles(['read-tree', '--reset', commit]);
  await checkout.readFiles(['update-index', '-q', '--ignore-submodules', '--refresh'], { mayDecline: true });
}

async function uncommittedIn(checkout: Checkout, commit: string): Promise<Uncommitted | undefined> {
  await indexAs(checkout, commit);
  const listing = await checkout.readFiles([
    'ls-files',
    '-z',
    '--modified',
    '--others',
    '--exclude-standard',
  ]);
  const paths = [...new Set(fieldsOf(listing))].sort();
  if (paths.length === 0) return undefined;

  // The paths say enough where git refuses a file, as it does a pipe.
  return { paths, commit, tree: await snapshot(checkout, paths).catch(() => null) };
}

async function snapshot(checkout: Checkout, paths: string[]): Promise<string | null> {
  if (paths.length > MAX_SNAPSHOT_FILES) return null;
  const root = checkout.absolute();
  const sizeOf = (path: string): number => lstatSync(join(root, path), { throwIfNoEntry: false })?.size ?? 0;
  if (paths.reduce((sum, path) => sum + sizeOf(path), 0) > MAX_SNAPSHOT_BYTES) return null;

  // A name that ends in a slash is a repository of its own.
  const input = paths.flatMap((path) => (path.endsWith('/') ? [] : `${path}\0`)).join('');
  await checkout.readFiles(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input });
  return (await checkout.readFiles(['write-tree'])).trim();
}
