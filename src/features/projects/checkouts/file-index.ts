import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeConfined } from '../../../base/confined-path.ts';
import { fieldsOf, type GitOptions } from '../git/git.ts';
import type { Checkout } from './checkout.ts';
import { unlessPiped } from './pipes.ts';

/** Our own git index of a checkout's files, which spares us reading those that have not changed. */
export class FileIndex {
  readonly path: string;
  /** Holds the id of the commit that the index describes. */
  readonly #label: string;

  constructor(private readonly checkout: Checkout) {
    this.path = join(checkout.repository.dir, `index-${hash('sha256', checkout.path).slice(0, 16)}`);
    this.#label = `${this.path}.commit`;
  }

  /** Starts from the index of a checkout that no agent has touched yet. Git relies on the file's time. */
  async adopt(index: string, commit: string): Promise<void> {
    await this.remove();
    await cp(index, this.path, { preserveTimestamps: true });
    await writeFile(this.#label, commit);
  }

  /** The paths that differ from the commit, less those that are ignored. */
  async changedFrom(commit: string): Promise<string[]> {
    await this.#describe(commit);
    const listing = await this.#git(['ls-files', '-z', '--modified', '--others', '--exclude-standard']);
    return [...new Set(fieldsOf(listing))].sort();
  }

  /** Tells the agent's git that the files are now those of this commit. */
  async handOver(commit: string): Promise<void> {
    const { checkout } = this;
    await this.#describe(commit);
    await writeConfined(checkout.workspace, checkout.inside('.git', 'index'), await readFile(this.path));
  }

  async remove(): Promise<void> {
    for (const path of [this.#label, this.path]) await rm(path, { force: true });
  }

  async #describe(commit: string): Promise<void> {
    if ((await readFile(this.#label, 'utf8').catch(() => '')) === commit && existsSync(this.path)) return;

    // Only a git that was killed leaves a lock.
    for (const path of [this.#label, `${this.path}.lock`]) await rm(path, { force: true });
    await this.#git(['read-tree', '--reset', commit]);
    await this.#git(['update-index', '-q', '--ignore-submodules', '--refresh'], { mayDecline: true });
    await writeFile(this.#label, commit);
  }

  /**
   * Has the server's copy compare the files, with no configuration that could name a program. Only for plumbing that
   * keeps none of their content and enters no submodule: `status` would start a git in there.
   */
  #git(args: string[], options?: GitOptions): Promise<string> {
    const env = { GIT_INDEX_FILE: this.path, GIT_WORK_TREE: this.checkout.absolute() };
    return unlessPiped(this.checkout, (signal) =>
      this.checkout.repository.git(args, { ...options, env, signal }),
    );
  }
}
