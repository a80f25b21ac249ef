import { readdirSync } from 'node:fs';
import { copyOfSubmodule, submodulesOf } from '../git/submodules.ts';
import { Checkout } from './checkout.ts';
import { bringBack } from './commits.ts';
import { type Uncommitted, uncommittedIn } from './uncommitted.ts';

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

/** What stands for a commit that is checked out on no branch. */
const DETACHED = 'detached';
const UNDER_WAY = ['rebase-merge', 'rebase-apply', 'MERGE_HEAD', 'CHERRY_PICK_HEAD', 'BISECT_LOG'];

/** Reads what the agent has done in a checkout, and changes nothing there. */
export async function inspect(checkout: Checkout): Promise<Inspection> {
  const refs = await checkout.refs.list('refs');
  const head = await checkout.refs.head();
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
