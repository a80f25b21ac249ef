import { isoTime } from '../../../base/clock.ts';
import { codeOf } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import type { Database } from '../../../db/database.ts';
import type { Project } from '../folder.ts';
import { changedFiles, totalsOf } from '../git/diff.ts';
import { fieldsOf } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { type Change, changesIn, hasCommits, isActive, type Summary, updateChange } from './change.ts';

export const MAX_LISTED_FILES = 300;
const MAX_COMMITS = 100;
const MAX_LINE_CHARS = 200;
/** How many of the base's new commits are tried for being a change's squash. */
const MAX_TRIED = 20;
/** A commit may claim any date. */
const LATEST_MS = Date.UTC(9999, 0);

/** There is none for a head that shares no history with the base. */
export async function summarize(
  repository: Repository,
  baseCommit: string,
  head: string,
): Promise<Summary | undefined> {
  const fork = await repository.forkOf(baseCommit, head);
  if (!fork) return undefined;

  const range = `${baseCommit}..${head}`;
  const format = '--format=%H%n%at%n%an%n%s';
  const log = await repository.git(['log', '-z', '--reverse', `--max-count=${MAX_COMMITS}`, format, range]);
  const commits = fieldsOf(log).map((entry) => {
    const [id = '', seconds, author = '', subject = ''] = entry
      .split('\n')
      .map((it) => clip(it, MAX_LINE_CHARS));
    return { id, subject, author, createdAt: isoTime(Math.min(Number(seconds) * 1000 || 0, LATEST_MS)) };
  });
  const count =
    commits.length < MAX_COMMITS
      ? commits.length
      : Number(await repository.git(['rev-list', '--count', range]));
  const files = await changedFiles(repository, [fork, head]);

  // Git before 2.38 cannot merge without a working copy.
  const merged =
    fork === baseCommit ? { conflicts: [] } : await repository.merge(baseCommit, head).catch(() => null);
  return {
    baseCommit,
    fork,
    commits,
    files: files.slice(0, MAX_LISTED_FILES),
    totals: { commits: count, ...totalsOf(files) },
    conflicts: merged?.conflicts.slice(0, MAX_LISTED_FILES) ?? null,
  };
}

/** For a change whose work is all uncommitted. */
export function emptySummary(head: string): Summary {
  const totals = { commits: 0, ...totalsOf([]) };
  return { baseCommit: head, fork: head, commits: [], files: [], totals, conflicts: [] };
}

/** After a fetch: works out whether each change still merges, and ends those that were merged elsewhere. */
export async function reassess(db: Database, repository: Repository, project: Project): Promise<void> {
  const changes = (await changesIn(db, project)).filter((change) => isActive(change) && hasCommits(change));
  const refs = changes.length > 0 ? await repository.refs() : undefined;

  for (const change of changes) {
    // If its base was renamed or deleted, it moves to the project's present one.
    const isOrphan = !refs?.has(`refs/heads/${change.base}`);
    const base = (isOrphan && (await repository.base().catch(() => undefined))?.branch) || change.base;
    const baseCommit = refs?.get(`refs/heads/${base}`);
    if (!baseCommit || (!isOrphan && baseCommit === change.summary.baseCommit)) continue;

    const summary = await summarize(repository, baseCommit, change.head);
    const fields: Partial<Change> =
      summary && (await isMerged(repository, summary, change))
        ? { state: 'merged', uncommitted: null, summary: { ...change.summary, conflicts: [] } }
        : { summary: { ...change.summary, ...(summary ?? { baseCommit, conflicts: null }) } };
    await db
      .write((tx) => updateChange(tx, change, { ...fields, base }))
      .catch((error) => {
        // Another node has just recorded a newer head, with its summary.
        if (codeOf(error) !== 'head_moved') throw error;
      });
  }
}

/** A squash or a rebase leaves none of its commits in the base, but merging it again would change nothing. */
async function isMerged(
  repository: Repository,
  { baseCommit, totals, conflicts }: Summary,
  { head, summary: earlier }: Change,
): Promise<boolean> {
  if (totals.commits === 0) return true;
  if (totals.files === 0 || !conflicts) return false;
  if (conflicts.length === 0) return holdsAllOf(repository, baseCommit, head);

  // It also conflicts with what was written over its lines after it was merged.
  const range = `${earlier.baseCommit}..${baseCommit}`;
  const args = ['--literal-pathspecs', 'rev-list', '--reverse', range, '--', ...conflicts];
  for (const commit of (await repository.git(args)).match(/\w+/g)?.slice(0, MAX_TRIED) ?? []) {
    if (await holdsAllOf(repository, commit, head)) return true;
  }
  return false;
}

async function holdsAllOf(repository: Repository, commit: string, head: string): Promise<boolean> {
  const merged = await repository.merge(commit, head).catch(() => undefined);
  if (merged?.conflicts.length !== 0) return false;
  return merged.tree === (await repository.git(['rev-parse', `${commit}^{tree}`])).trim();
}
