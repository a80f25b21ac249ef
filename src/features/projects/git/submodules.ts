import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { Fault } from '../../../base/errors.ts';
import { fieldsOf, isUrl } from './git.ts';
import { keptRef, Repository } from './repository.ts';

export interface Submodule {
  path: string;
  commit: string;
}

export async function submodulesOf(repository: Repository, commit: string): Promise<Submodule[]> {
  if (!(await repository.git(['ls-tree', commit, '.gitmodules']))) return [];
  return fieldsOf(await repository.git(['ls-tree', '-r', '-d', '-z', commit])).flatMap((entry) => {
    const [, pinned, path] = /^160000 commit (\w+)\t(.+)$/s.exec(entry) ?? [];
    return pinned && path ? [{ path, commit: pinned }] : [];
  });
}

/** It lies inside its parent's, and so can be read wherever that can. */
export function copyOfSubmodule(parent: Repository, path: string, address?: string): Repository {
  return new Repository(parent.run, join(parent.dir, 'modules', hash('sha256', path).slice(0, 16)), address);
}

/** `parentCommit` must be the user's: its `.gitmodules` says what is fetched with their credentials. */
export async function fetchSubmodule(
  parent: Repository,
  parentCommit: string,
  { path, commit }: Submodule,
): Promise<Repository> {
  const address = await addressOf(parent, parentCommit, path);
  const copy = copyOfSubmodule(parent, path, address);

  if (!copy.exists) await copy.fetch();
  // A submodule's commit is often on no branch.
  if (!(await copy.keeps(commit))) await copy.fetchFrom(address, [`${commit}:${keptRef(commit)}`]);
  return copy;
}

async function addressOf(parent: Repository, commit: string, path: string): Promise<string> {
  const above = parent.requireAddress();
  // The user's own checkout of it needs no network, and has the commits that they have not pushed.
  if (!isUrl(above) && existsSync(join(above, path, '.git'))) return join(above, path);

  const listing = await parent.git(['config', '--blob', `${commit}:.gitmodules`, '--list', '-z']);
  const settings = fieldsOf(listing).map((entry) => entry.split('\n'));
  const [key] = settings.find(([name, value]) => name?.endsWith('.path') && value === path) ?? [];
  const [, url = ''] = settings.find(([name]) => name === key?.replace(/path$/, 'url')) ?? [];

  if (/^\.\.?\//.test(url)) {
    const [, host = '', rest = ''] = /^(\w+:\/\/[^/]*|[^/]+:)?(.*)$/.exec(above) ?? [];
    return host + posix.join(rest, url);
  }
  // Someone else's repository must not name a folder of this machine.
  if ((isUrl(url) && !/^file:/i.test(url)) || (url.startsWith('/') && !isUrl(above))) return url;
  throw new Fault('invalid', 'invalid_submodule', 'Its address in .gitmodules is missing, or is no URL.');
}
