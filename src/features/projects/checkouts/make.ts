import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { confinedPath } from '../../../base/confined-path.ts';
import { messageOf } from '../../../base/errors.ts';
import { isUrl, withoutCredentials } from '../git/git.ts';
import type { Base, Repository } from '../git/repository.ts';
import { fetchSubmodule, submodulesOf } from '../git/submodules.ts';
import type { Checkout } from './checkout.ts';
import { FileIndex } from './file-index.ts';

const MAX_DEPTH = 5;
const NO_PUSH = '/dev/null/commit-on-a-branch-and-the-user-will-take-it';

/** Where a checkout is built, out of the agent's reach, and where it will then lie. */
interface Site {
  now: string;
  later: string;
}

/** It appears whole or not at all. Returns why any submodule is missing. */
export function makeCheckout(checkout: Checkout, { branch, commit }: Base): Promise<string[]> {
  const { repository } = checkout;

  return repository.withScratch(async (scratch) => {
    const site = { now: join(scratch, 'checkout'), later: checkout.absolute() };
    const problems = await build(repository, site, commit, [`--branch=${branch}`], ['-B', branch]);

    await new FileIndex(checkout).adopt(join(site.now, '.git', 'index'), commit);
    await mkdir(dirname(site.later), { recursive: true });
    await rename(site.now, checkout.absolute());
    return problems;
  });
}

async function build(
  repository: Repository,
  site: Site,
  commit: string,
  cloneFlags: string[],
  checkoutFlags: string[],
  depth = 0,
): Promise<string[]> {
  const git = (...args: string[]): Promise<string> => repository.run(site.now, args);
  const address = repository.requireAddress();
  const noPush = `--config=remote.origin.pushurl=${isUrl(address) ? withoutCredentials(address) : NO_PUSH}`;
  const flags = ['--quiet', '--shared', '--no-checkout', noPush, ...cloneFlags];
  await repository.run(repository.dir, ['clone', ...flags, '--', repository.dir, site.now]);
  await git('checkout', '--quiet', ...checkoutFlags, commit);

  const problems: string[] = [];
  const hasSubmodules = depth < MAX_DEPTH && existsSync(join(site.now, '.gitmodules'));
  for (const submodule of hasSubmodules ? await submodulesOf(repository, commit) : []) {
    const { path } = submodule;
    try {
      const copy = await fetchSubmodule(repository, commit, submodule);
      const inner = { now: confinedPath(site.now, path), later: join(site.later, path) };
      problems.push(...(await build(copy, inner, submodule.commit, [], ['--detach'], depth + 1)));
      await git('submodule', '--quiet', 'init', '--', path);
    } catch (error) {
      problems.push(`The submodule ${path} could not be fetched. ${messageOf(error)}`);
    }
  }

  // Fetching works with no network or credential. The paths are relative, so that the data folder can be moved.
  await git('config', 'remote.origin.url', relative(site.later, repository.dir));
  const objects = relative(join(site.later, '.git', 'objects'), join(repository.dir, 'objects'));
  await writeFile(join(site.now, '.git', 'objects', 'info', 'alternates'), `${objects}\n`);
  return problems;
}
