import { hash } from 'node:crypto';
import { constants, createReadStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { confinedPath, openConfined } from '../../base/confined-path.ts';
import { Fault } from '../../base/errors.ts';
import { hasFile, type Project, pathOf } from './folder.ts';
import { type Git, withoutCredentials } from './git.ts';
import { removeRefs, writeRef } from './refs.ts';

const SHARED = ['heads', 'tags'];

/**
 * An agent's clone of a repository. Its git configuration and hooks are the agent's to write, so once it is in the
 * workspace no git of ours runs there. We fetch into a bare copy of our own, and hand over what is new as files.
 */
export class Clone {
  readonly #bare: string;

  /** `repository` is a URL or an absolute path. `storeDir` is out of the agent's reach, on the workspace's volume. */
  constructor(
    private readonly git: Git,
    private readonly project: Project,
    private readonly repository: string,
    private readonly storeDir: string,
  ) {
    this.#bare = join(storeDir, `${hash('sha256', `${project.name} ${repository}`).slice(0, 16)}.git`);
  }

  /** Clones, or brings `origin/*` and the tags up to date. The agent's branches and files are left alone. */
  async update(): Promise<void> {
    const { name } = this.project;
    if (hasFile(this.project) && !hasFile(this.project, '.git', 'objects')) {
      throw new Fault(
        'conflict',
        'not_a_clone',
        `projects/${name} is there already and is no clone. Rename or remove it.`,
      );
    }

    await mkdir(this.storeDir, { recursive: true });
    const scratch = await mkdtemp(join(this.storeDir, 'scratch-'));
    try {
      await this.#fetch(scratch);
      await (hasFile(this.project) ? this.#deliver(scratch) : this.#create(scratch));
      await this.#inBare(['fetch', '--quiet', '--prune', '--no-tags', '.', ...refspecs('refs/delivered')]);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  /** The folder is named, since git would otherwise look for a repository above a damaged one. */
  #inBare(args: string[], input?: string): Promise<string> {
    return this.git(this.#bare, ['--git-dir', this.#bare, ...args], input);
  }

  async #fetch(scratch: string): Promise<void> {
    if (existsSync(this.#bare)) {
      await this.#inBare(['fetch', '--quiet', '--prune', '--', this.repository, ...refspecs('refs')]);
      return;
    }

    // A local clone would share its files with the user's, by hard links.
    await this.git(scratch, ['clone', '--quiet', '--bare', '--no-local', '--', this.repository, 'bare']);
    await rename(join(scratch, 'bare'), this.#bare);
  }

  async #create(scratch: string): Promise<void> {
    const { agent, name } = this.project;
    const clone = join(scratch, 'clone');
    await this.git(scratch, [
      'clone',
      '--quiet',
      '--no-hardlinks',
      '--origin',
      'origin',
      '--',
      this.#bare,
      clone,
    ]);
    await this.git(clone, ['config', 'remote.origin.url', withoutCredentials(this.repository)]);
    if (isAbsolute(this.repository) || this.repository.startsWith('file:')) {
      await this.git(clone, [
        'config',
        'remote.origin.pushurl',
        '/dev/null/commit-on-a-branch-and-the-user-will-fetch-it',
      ]);
    }

    await mkdir(confinedPath(agent.workspace, 'projects'), { recursive: true });
    await rename(clone, confinedPath(agent.workspace, pathOf(name)));
  }

  async #deliver(scratch: string): Promise<void> {
    const [now, before] = [await this.#refsUnder('refs'), await this.#refsUnder('refs/delivered')];
    const changed = [...now].filter(([ref, id]) => before.get(ref) !== id);

    if (changed.length > 0) {
      const revisions = [...changed.map(([, id]) => id), ...[...before.values()].map((id) => `^${id}`)];
      await this.#inBare(
        ['pack-objects', '--quiet', '--revs', '--non-empty', join(scratch, 'pack')],
        `${revisions.join('\n')}\n`,
      );
      // Git takes up a pack when it sees the index, so that goes last.
      const files = await readdir(scratch);
      for (const file of ['.pack', '.idx'].flatMap((ending) => files.filter((it) => it.endsWith(ending)))) {
        await this.#copyPack(scratch, file);
      }
    }

    await removeRefs(this.project, [...before.keys()].filter((ref) => !now.has(ref)).map(nameInClone));
    for (const [ref, id] of changed) await writeRef(this.project, nameInClone(ref), id);
  }

  async #copyPack(scratch: string, file: string): Promise<void> {
    const { agent, name } = this.project;
    const path = pathOf(name, '.git', 'objects', 'pack', file);

    const target = await openConfined(
      agent.workspace,
      `${path}.tmp`,
      constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC,
    );
    await writeFile(target, createReadStream(join(scratch, file))).finally(() => target.close());
    await rename(confinedPath(agent.workspace, `${path}.tmp`), confinedPath(agent.workspace, path));
  }

  /** Object ids, by names such as `heads/main`. */
  async #refsUnder(prefix: string): Promise<Map<string, string>> {
    const listing = await this.#inBare([
      'for-each-ref',
      '--format=%(refname) %(objectname)',
      ...SHARED.map((kind) => `${prefix}/${kind}`),
    ]);
    return new Map(
      [...listing.matchAll(/^([^ \n]+) (\w+)$/gm)].map(([, ref = '', id = '']) => [
        ref.slice(prefix.length + 1),
        id,
      ]),
    );
  }
}

function nameInClone(ref: string): string {
  return `refs/${ref.replace(/^heads\//, 'remotes/origin/')}`;
}

function refspecs(prefix: string): string[] {
  return SHARED.map((kind) => `+refs/${kind}/*:${prefix}/${kind}/*`);
}
