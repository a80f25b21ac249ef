import { Fault, messageOf } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import type { User } from '../../../core/people/users.ts';
import { isUrl } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { type Change, titleOf } from './change.ts';
import { requireFooting } from './footing.ts';

/**
 * Merges a change into its base in the user's repository, which was fetched just now. The merge is made in the
 * server's copy, so theirs only moves forward and is never left half merged.
 */
export async function merge(repository: Repository, change: Change, user: User): Promise<void> {
  const { base, head } = change;
  const tip = await repository.tipOf(base);
  if (!tip) {
    const message = `Your repository no longer has the branch ${base}. Take the change, and merge it yourself.`;
    throw new Fault('conflict', 'no_base', message);
  }

  await requireFooting(repository, change, tip);
  const commit = (await repository.contains(head, tip))
    ? head
    : await mergeCommit(repository, change, tip, user);
  const dir = await checkedOutAt(repository, base);
  if (dir) return moveForward(repository, dir, commit);

  const args = ['push', '--quiet', '--', repository.requireAddress(), `${commit}:refs/heads/${base}`];
  await repository.git(args, { isAsUser: true });
}

/** The folder in which the user has a branch checked out, if there is one. */
export async function checkedOutAt(repository: Repository, branch: string): Promise<string | undefined> {
  const address = repository.requireAddress();
  if (isUrl(address)) return undefined;

  const listing = await repository.run(address, ['worktree', 'list', '--porcelain', '-z'], {
    isAsUser: true,
  });
  const worktrees = listing.split('\0\0').map((entry) => entry.split('\0'));
  return worktrees
    .find((lines) => lines.includes(`branch refs/heads/${branch}`))?.[0]
    ?.replace('worktree ', '');
}

async function mergeCommit(
  repository: Repository,
  change: Change,
  tip: string,
  { name }: User,
): Promise<string> {
  const { tree, conflicts } = await repository.merge(tip, change.head);
  if (conflicts.length > 0) {
    const message = `It conflicts with ${change.base} in ${clip(conflicts.join(', '), 1000)}, so nothing was merged. Ask the agent to rebase it, or take it and merge it yourself.`;
    throw new Fault('conflict', 'merge_conflict', message);
  }

  const message = `Merge branch '${change.branch}'\n\n${titleOf(change)}`;
  return repository.commit(tree, [tip, change.head], message, { name, mailbox: name });
}

async function moveForward(repository: Repository, dir: string, commit: string): Promise<void> {
  const git = (...args: string[]): Promise<string> => repository.run(dir, args, { isAsUser: true });
  const alone = ['--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-maintenance'];
  await git('fetch', '--quiet', ...alone, '--', repository.dir, commit);

  try {
    await git(
      '-c',
      'maintenance.auto=false',
      'merge',
      '--quiet',
      '--ff-only',
      '--no-autostash',
      '--no-overwrite-ignore',
      commit,
    );
  } catch (error) {
    if (!/would be (overwritten|removed)/.test(messageOf(error))) throw error;
    const paths = [...messageOf(error).matchAll(/^\t(.+)$/gm)].map(([, path]) => path);
    const message = `It would touch your uncommitted work in ${clip(paths.join(', '), 1000)}, so nothing was merged. Commit or stash that, and merge again.`;
    throw new Fault('conflict', 'uncommitted_work', message);
  }
}
