import { lstatSync } from 'node:fs';
import { mkdir, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Range } from '../git/diff.ts';
import type { Checkout } from './checkout.ts';
import { FileIndex } from './file-index.ts';

const ENTRY = /:(\d+) (\d+) \w+ \w+ (\w)\0([^\0]+)\0/g;
const SUBMODULE_MODE = '160000';

/**
 * Turns the files of a checkout that has no uncommitted work into those of another commit, and keeps the ignored
 * ones. Declines, with nothing changed, if a submodule differs or something is in the way.
 */
export async function moveFiles(checkout: Checkout, [from, to]: Range): Promise<boolean> {
  const { repository } = checkout;
  const listing = await repository.git(['diff-tree', '-r', '-z', from, to]);
  const entries = [...listing.matchAll(ENTRY)].map(([, oldMode, mode, status, path = '']) => ({
    path,
    status,
    isSubmodule: oldMode === SUBMODULE_MODE || mode === SUBMODULE_MODE,
  }));

  const isTaken = (path: string): boolean => {
    try {
      return !!lstatSync(checkout.entry(path), { throwIfNoEntry: false });
    } catch {
      return true; // A file or a link stands where its folder goes.
    }
  };
  if (entries.some(({ path, status, isSubmodule }) => isSubmodule || (status === 'A' && isTaken(path)))) {
    return false;
  }

  await repository.withScratch(async (scratch) => {
    const files = join(scratch, 'files');
    const env = { GIT_INDEX_FILE: join(scratch, 'index'), GIT_WORK_TREE: files };
    const input = entries.flatMap(({ path, status }) => (status === 'D' ? [] : `${path}\0`)).join('');
    await mkdir(files);
    await repository.git(['read-tree', to], { env });
    await repository.git(['checkout-index', '-z', '--stdin'], { env, input });

    for (const { path, status } of entries) {
      if (status === 'D') {
        await rm(checkout.entry(path));
        await removeEmptyFolders(checkout, dirname(path));
      } else {
        await mkdir(dirname(checkout.entry(path)), { recursive: true });
        await rename(join(files, path), checkout.entry(path));
      }
    }
  });

  await new FileIndex(checkout).handOver(to);
  return true;
}

async function removeEmptyFolders(checkout: Checkout, folder: string): Promise<void> {
  const [{ status }] = await Promise.allSettled([rmdir(checkout.absolute(folder))]);
  if (status === 'fulfilled') await removeEmptyFolders(checkout, dirname(folder));
}
