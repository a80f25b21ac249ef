import { join } from 'node:path';
import { SECOND_MS } from '../../../base/clock.ts';
import { isInside } from '../../../base/confined-path.ts';
import { Fault } from '../../../base/errors.ts';
import type { Core } from '../../../core/core.ts';
import type { User } from '../../../core/people/users.ts';
import { unlessAborted } from '../../../process/abortable.ts';
import { projectOf } from '../folder.ts';
import { type Range, readDiff } from '../git/diff.ts';
import { isUrl } from '../git/git.ts';
import type { Repositories } from '../git/repositories.ts';
import type { Repository } from '../git/repository.ts';
import { type Change, findChange, hasCommits, isActive, movedOn, updateChange } from './change.ts';
import { sendReview } from './comments.ts';
import { merge } from './merge.ts';
import { forgeFor, requestPublication } from './publish.ts';
import { reassess } from './summary.ts';
import { take } from './take.ts';
import type { DiffQuery, DiffView, Review, ReviewSent } from './views.ts';

/** How long a reader waits for a remote source. The page is told when it answers. */
const PATIENCE_MS = SECOND_MS / 2;

/** What people do with a change. Each action is on the commit that they reviewed, or is refused. */
export class Changes {
  constructor(
    private readonly core: Core,
    private readonly repositories: Repositories,
  ) {}

  /** As it stands to the source now, if that can be reached. */
  async refreshed(change: Change): Promise<Change> {
    const { address } = this.#repositoryOf(change);
    if (!address || !isActive(change)) return change;

    const syncing = this.#sync(change);
    await Promise.allSettled([
      isUrl(address) ? unlessAborted(syncing, AbortSignal.timeout(PATIENCE_MS)) : syncing,
    ]);
    return (await findChange(this.core.db, change.id)) ?? change;
  }

  async diff(change: Change, query: DiffQuery): Promise<DiffView> {
    const { files, totals } = await readDiff(
      this.#repositoryOf(change),
      await this.#rangeOf(change, query),
      query.path,
    );
    return { head: query.head ?? change.head, files, totals };
  }

  async comment(change: Change, review: Review, user: User): Promise<ReviewSent> {
    requireActive(change);
    const range = await this.#rangeOf(change, { ...review, uncommitted: !hasCommits(change) });
    return sendReview(this.core, this.#repositoryOf(change), change, range, review, user);
  }

  take(change: Change, head: string): Promise<Change> {
    return this.#inSource(change, head, async (repository, current) => ({
      takenAs: await take(repository, current),
      state: current.state === 'open' ? 'taken' : current.state,
    }));
  }

  async merge(change: Change, head: string, user: User): Promise<Change> {
    const merged = await this.#inSource(change, head, async (repository, current) => {
      await merge(repository, current, user);
      return { state: 'merged', uncommitted: null };
    });
    // The others may conflict now.
    await Promise.allSettled([this.#sync(change)]);
    return merged;
  }

  async publish(change: Change, head: string): Promise<Change> {
    requireCommits(requireReviewed(change, head));
    await forgeFor(this.core, this.#repositoryOf(change));
    return this.core.db.write(async (tx) => {
      await tx.lock(`publication ${change.id}`);
      return requestPublication(tx, change);
    });
  }

  discard(change: Change, head: string): Promise<Change> {
    requireReviewed(change, head);
    return this.core.db.write((tx) => updateChange(tx, change, { state: 'discarded' }));
  }

  /** Does something in the user's repository, and records the fields that come of it. */
  async #inSource(
    change: Change,
    head: string,
    act: (repository: Repository, current: Change) => Promise<Partial<Change>>,
  ): Promise<Change> {
    const { db, config } = this.core;
    const repository = this.#repositoryOf(change);
    requireCommits(requireReviewed(change, head));

    const address = repository.requireAddress();
    if (!isUrl(address) && isInside(join(config.dataDir, 'agents'), address)) {
      const message =
        "This project is in an agent's workspace, where Retinue runs no git. Move the repository out of it.";
      throw new Fault('conflict', 'project_in_workspace', message);
    }

    await this.#sync(change);
    return this.repositories.alone(repository, async () => {
      const current = requireReviewed((await findChange(db, change.id)) ?? change, head);
      const fields = await act(repository, current);
      return db.write((tx) => updateChange(tx, current, fields));
    });
  }

  async #sync(change: Change): Promise<void> {
    const repository = this.#repositoryOf(change);
    await this.repositories.fetch(repository);
    await this.repositories.alone(repository, () =>
      reassess(this.core.db, repository, projectOf(this.core, change)),
    );
  }

  async #rangeOf(change: Change, { head = change.head, since, uncommitted }: DiffQuery): Promise<Range> {
    const { summary, heads } = change;
    if (uncommitted) {
      const { commit = head, tree = head } = change.uncommitted ?? {};
      if (tree) return [commit, tree];
      const message =
        'There is too much uncommitted work to show. Ask the agent to commit it, or to ignore what is generated.';
      throw new Fault('too-large', 'too_much_uncommitted', message);
    }

    if ([head, since].some((commit) => commit && commit !== change.head && !heads.includes(commit))) {
      throw new Fault(
        'invalid',
        'unknown_head',
        'That commit was never the head of this change. Use its "head" or "reviewedHead".',
      );
    }
    const repository = this.#repositoryOf(change);
    const forkOf = async (commit: string): Promise<string> =>
      (commit !== change.head && (await repository.forkOf(summary.baseCommit, commit))) || summary.fork;

    const fork = await forkOf(head);
    if (!since) return [fork, head];
    // After a rebase, what came with the newer base is not the agent's news.
    return [(await forkOf(since)) === fork ? since : (await repository.merge(fork, since)).tree, head];
  }

  #repositoryOf(change: Change): Repository {
    return this.repositories.of(projectOf(this.core, change));
  }
}

function requireActive(change: Change): Change {
  if (isActive(change)) return change;
  throw new Fault(
    'conflict',
    'change_ended',
    `This change is ${change.state} already. Ask the agent for a new one.`,
  );
}

function requireReviewed(change: Change, head: string): Change {
  if (requireActive(change).head !== head) throw movedOn();
  return change;
}

function requireCommits(change: Change): void {
  if (hasCommits(change)) return;
  throw new Fault(
    'conflict',
    'nothing_committed',
    'None of this work is committed. Ask the agent to commit it.',
  );
}
