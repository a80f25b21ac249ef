import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { codeOf, Fault } from '../../../base/errors.ts';
import { fieldsOf, type Git, type GitOptions, isUrl } from './git.ts';
import { RefFiles } from './ref-files.ts';

export interface Base {
  branch: string;
  commit: string;
}

const MIRRORED = ['refs/heads', 'refs/tags'];
const REFSPECS = MIRRORED.map((folder) => `+${folder}/*:${folder}/*`);

/**
 * The server's own bare copy of a repository, which agents may read and never write. Its branches and tags are
 * the source's, and `refs/kept/` holds the commits that came back from checkouts.
 */
export class Repository {
  /** `address` is a URL or an absolute path, or nothing once the book no longer names the project. */
  constructor(
    readonly run: Git,
    readonly dir: string,
    readonly address: string | undefined,
    private readonly baseBranch: string | null = null,
  ) {}

  get exists(): boolean {
    return existsSync(this.dir);
  }

  /** The folder is named, since git would otherwise look for a repository above a damaged one. */
  git(args: string[], options?: GitOptions): Promise<string> {
    return this.run(this.dir, ['--git-dir', this.dir, ...args], options);
  }

  requireAddress(): string {
    if (this.address) return this.address;
    const message = "The agent's book no longer names this project. Put its USE PROJECT line back.";
    throw new Fault('conflict', 'project_removed', message);
  }

  /** Brings the branches and tags up to date. */
  async fetch(): Promise<void> {
    if (!this.exists) return this.#create();

    if (!(await this.#isUpToDate())) {
      // Another node may hold the lock of a ref.
      await this.fetchFrom(this.requireAddress(), REFSPECS, ['--prune']).catch((error) => {
        if (!/cannot lock ref/.test(error.message)) throw error;
        return this.fetchFrom(this.requireAddress(), REFSPECS, ['--prune']);
      });
    }
    await this.#regainBase();
  }

  async fetchFrom(
    address: string,
    refspecs: string[],
    flags: string[] = [],
    options: GitOptions = {},
  ): Promise<void> {
    const quietly = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
    await this.git(['fetch', ...quietly, '--update-shallow', ...flags, '--stdin', '--', address], {
      isAsUser: true,
      ...options,
      input: `${refspecs.join('\n')}\n`,
    });
  }

  /** The book's `branch=`, or else the branch that the source was on when it was first copied. */
  async base(): Promise<Base> {
    const branch = this.baseBranch ?? (await this.#refFiles.head()).branch;
    const commit = branch && (await this.tipOf(branch));
    if (commit) return { branch, commit };

    const message = branch
      ? `The repository has no commit on a branch named ${branch}. Make one, or name another branch with branch= after USE PROJECT.`
      : 'The repository is on no branch. Switch to one, or name one with branch= after USE PROJECT.';
    throw new Fault('conflict', 'no_base', message);
  }

  async tipOf(branch: string): Promise<string | undefined> {
    return (await this.#refFiles.list('refs/heads')).get(`refs/heads/${branch}`);
  }

  /** The latest commit that both have. */
  forkOf(one: string, other: string): Promise<string | undefined> {
    return this.#answer(['merge-base', one, other]);
  }

  async contains(tip: string, commit: string): Promise<boolean> {
    return (await this.forkOf(tip, commit)) === commit;
  }

  /** Whether some branch or tag of the source leads to it. */
  async isInSource(commit: string): Promise<boolean> {
    return !(await this.#answer(['rev-list', '--max-count=1', commit, '--not', '--branches', '--tags']));
  }

  /** The object ids of the source's branches and tags, by full names. */
  refs(): Promise<Map<string, string>> {
    return this.#refFiles.list(...MIRRORED);
  }

  /** Whether the commit has come back from a checkout. */
  async keeps(commit: string): Promise<boolean> {
    const ref = keptRef(commit);
    return (
      existsSync(join(this.dir, ref)) || (await this.#refFiles.read('packed-refs')).includes(` ${ref}\n`)
    );
  }

  /** What merging two commits would give. The tree has markers where they conflict. */
  async merge(ours: string, theirs: string): Promise<{ tree: string; conflicts: string[] }> {
    const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
    const [tree, ...conflicts] = fieldsOf(await this.git(args, { mayDecline: true }));
    if (tree) return { tree, conflicts };
    throw new Fault('unavailable', 'git_failed', `git could not merge ${theirs} into ${ours}.`);
  }

  /** Makes a commit, and keeps it. Its author's address is one that reaches nobody. */
  async commit(
    tree: string,
    parents: string[],
    message: string,
    author: { name: string; mailbox: string },
  ): Promise<string> {
    const email = `${author.mailbox}@retinue.invalid`;
    const env = {
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: email,
      GIT_COMMITTER_NAME: author.name,
      GIT_COMMITTER_EMAIL: email,
    };
    const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
    const commit = (await this.git(args, { env, input: `${message}\n` })).trim();
    await this.git(['update-ref', keptRef(commit), commit]);
    return commit;
  }

  /** Lends a folder that is out of the agent's reach, on the workspace's volume. */
  async withScratch<Result>(work: (scratch: string) => Promise<Result>): Promise<Result> {
    await mkdir(dirname(this.dir), { recursive: true });
    const scratch = await mkdtemp(join(dirname(this.dir), 'scratch-'));
    return work(scratch).finally(() => rm(scratch, { recursive: true, force: true }));
  }

  get #refFiles(): RefFiles {
    return new RefFiles(this.dir);
  }

  /** If the source was on no branch when it was copied, or has lost that branch, the one that it is on now will do. */
  async #regainBase(): Promise<void> {
    if (this.baseBranch || (await this.tipOf((await this.#refFiles.head()).branch ?? ''))) return;

    const args = ['ls-remote', '--symref', '--', this.requireAddress(), 'HEAD'];
    const [, ref] = /^ref: (refs\/heads\/.+)\tHEAD$/m.exec(await this.git(args, { isAsUser: true })) ?? [];
    if (ref) await this.git(['symbolic-ref', 'HEAD', ref]);
  }

  /** Only of a local source can that be seen without a fetch, and only if it keeps its refs in the usual place. */
  async #isUpToDate(): Promise<boolean> {
    const address = this.requireAddress();
    if (isUrl(address)) return false;

    const theirs = await new RefFiles(address, '.git').list(...MIRRORED).catch(() => undefined);
    return !!theirs?.size && isDeepStrictEqual(theirs, await this.refs());
  }

  #create(): Promise<void> {
    return this.withScratch(async (scratch) => {
      // A local clone would share its files with the user's, by hard links.
      const flags = ['--quiet', '--bare', '--no-local', '--template=', '--origin=origin'];
      await this.run(scratch, ['clone', ...flags, '--', this.requireAddress(), 'bare'], { isAsUser: true });

      // The address may hold a password.
      const bare = join(scratch, 'bare');
      await this.run(bare, ['--git-dir', bare, 'config', '--remove-section', 'remote.origin']);
      await rename(bare, this.dir).catch((error) => {
        // Another node was quicker.
        if (codeOf(error) !== 'ENOTEMPTY') throw error;
      });
    });
  }

  async #answer(args: string[]): Promise<string | undefined> {
    return (await this.git(args, { mayDecline: true })).trim() || undefined;
  }
}

export function keptRef(commit: string): string {
  return `refs/kept/${commit}`;
}
