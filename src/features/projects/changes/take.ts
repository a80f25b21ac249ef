import { Fault } from '../../../base/errors.ts';
import { clashes } from '../checkouts/refs.ts';
import type { GitOptions } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { type Change, shortId } from './change.ts';
import { checkedOutAt } from './merge.ts';

/** Puts a change's branch in the user's repository, which was fetched just now. Returns its name there. */
export async function take(repository: Repository, change: Change): Promise<string> {
  const branches = branchesIn(await repository.refs());
  const isThere = change.branch !== change.base && branches.get(change.branch) === change.head;
  const branch = change.takenAs ?? (isThere ? change.branch : freeName(change, branches));
  const tip = branches.get(branch);
  if (tip === change.head) return branch;

  if (await checkedOutAt(repository, branch)) {
    const message = `The branch ${branch} is checked out in your repository. Switch to another, and take it again.`;
    throw new Fault('conflict', 'branch_checked_out', message);
  }
  const to = { address: repository.requireAddress(), branch, tip };
  await pushOver(repository, change, change.head, to, { isAsUser: true });
  return branch;
}

export function branchesIn(refs: Iterable<readonly [string, string]>): Map<string, string> {
  const prefix = 'refs/heads/';
  return new Map(
    [...refs].flatMap(([ref, id]) => (ref.startsWith(prefix) ? [[ref.slice(prefix.length), id]] : [])),
  );
}

/** Never that of a branch which is there: to push onto one would be to merge without being asked. */
export function freeName(change: Change, branches: Map<string, string>): string {
  const isTaken = clashes(change.branch, [change.base, ...branches.keys()]);
  return isTaken ? `${change.branch.replaceAll('/', '-')}-${shortId(change)}` : change.branch;
}

/** Replaces the change's own earlier commits on a branch, and nobody else's. `tip` is where the branch is now. */
export async function pushOver(
  repository: Repository,
  { heads }: Change,
  head: string,
  { address, branch, tip }: { address: string; branch: string; tip: string | undefined },
  options: GitOptions,
): Promise<void> {
  if (tip && !heads.includes(tip) && !(await repository.contains(head, tip))) {
    const message = `Someone has added commits to the branch ${branch}, which this would remove. Rename or delete that branch, or have the agent merge it first.`;
    throw new Fault('conflict', 'branch_has_other_commits', message);
  }

  const ref = `refs/heads/${branch}`;
  await repository.git(
    ['push', '--quiet', `--force-with-lease=${ref}:${tip ?? ''}`, '--', address, `${head}:${ref}`],
    options,
  );
}
