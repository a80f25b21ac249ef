import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Change, hasCommits, isActive, shortId } from '../changes/change.ts';
import { RefFiles } from '../git/ref-files.ts';
import type { Base } from '../git/repository.ts';
import type { Checkout } from './checkout.ts';
import type { Inspection } from './inspect.ts';
import { moveFiles } from './move.ts';
import type { Branches } from './record.ts';
import { clashes, removeRefs, writeRef } from './refs.ts';

const MAX_OFFERED = 50;

export interface Followed {
  branches: Branches;
  current: string | undefined;
  /** Its files should have moved on, and could not. */
  isStuck: boolean;
}

/**
 * Brings a checkout's branches into step with the source and with the changes, right after all its work was recorded.
 * The base follows the source, each active change has a branch, and the branch of one that has ended goes.
 * So does one with no work of its own that the source has `lost`. `changes` are the active ones, newest first.
 */
export async function follow(
  checkout: Checkout,
  base: Base,
  changes: Change[],
  { seen, inspection, lost }: { seen: Branches; inspection: Inspection; lost: string[] },
): Promise<Followed> {
  const { current, uncommitted } = inspection;
  const inUse = await branchesOfWorktrees(checkout);
  // A rebase may be using any branch.
  if (!current || !inUse) return { branches: seen, current, isStuck: false };

  const unknown = [...inspection.branches.keys(), ...inspection.unreadable].filter((name) => !seen.has(name));
  const branches = wantedBranches(seen, unknown, base, changes);
  for (const name of lost) if (branches.get(name)?.changeId === null) branches.delete(name);
  for (const [name, branch] of seen) if (inUse.includes(name)) branches.set(name, branch);

  const before = seen.get(current);
  const isBaseFree = branches.get(base.branch)?.changeId === null && !inUse.includes(base.branch);
  const name = branches.has(current) || !isBaseFree ? current : base.branch;
  const after = branches.get(name);

  let hasMoved = false;
  const shouldMove = before && after && (name !== current || after.head !== before.head);
  if (shouldMove && !uncommitted) hasMoved = await moveFiles(checkout, [before.head, after.head]);
  if (before && !hasMoved) branches.set(current, before);

  for (const [branch, { head }] of branches) {
    if (seen.get(branch)?.head !== head) await writeRef(checkout, `refs/heads/${branch}`, head);
  }
  if (hasMoved) await writeRef(checkout, 'HEAD', `ref: refs/heads/${name}`);
  const ended = [...seen.keys()].filter((branch) => !branches.has(branch));
  await removeRefs(
    checkout,
    ended.map((branch) => `refs/heads/${branch}`),
  );

  return { branches, current: hasMoved ? name : current, isStuck: !!shouldMove && !hasMoved };
}

/** Gives nothing if one of them is in the middle of a rebase. */
async function branchesOfWorktrees(checkout: Checkout): Promise<string[] | undefined> {
  const branches: string[] = [];
  const names = checkout.has('.git', 'worktrees')
    ? await readdir(checkout.absolute('.git', 'worktrees'))
    : [];

  for (const folder of names.map((name) => join('.git', 'worktrees', name))) {
    if (checkout.has(folder, 'rebase-merge') || checkout.has(folder, 'rebase-apply')) return undefined;
    const { branch } = await new RefFiles(checkout.workspace, checkout.inside(folder)).head();
    if (branch) branches.push(branch);
  }
  return branches;
}

function wantedBranches(seen: Branches, unknown: string[], base: Base, changes: Change[]): Branches {
  const branches: Branches = new Map();
  const isFree = (name: string): boolean => !clashes(name, [...seen.keys(), ...branches.keys(), ...unknown]);
  const offered = changes.filter((change) => isActive(change) && hasCommits(change));

  if (isFree(base.branch)) branches.set(base.branch, { head: base.commit, changeId: null });
  for (const [name, branch] of seen) {
    const change = offered.find(({ id }) => id === branch.changeId);
    if (change) branches.set(name, { head: change.head, changeId: change.id });
    else if (name === base.branch) branches.set(name, { head: base.commit, changeId: null });
    else if (!branch.changeId) branches.set(name, branch);
  }

  const present = new Set([...branches.values()].map(({ changeId }) => changeId));
  for (const change of offered.slice(0, MAX_OFFERED).filter(({ id }) => !present.has(id))) {
    const name = [change.branch, `${change.branch}-${shortId(change)}`, `change-${shortId(change)}`].find(
      isFree,
    );
    if (name) branches.set(name, { head: change.head, changeId: change.id });
  }
  return branches;
}
