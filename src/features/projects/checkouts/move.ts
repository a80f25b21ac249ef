import { lstatSync } from 'node:fs';
import { mkdir, readFile, rename, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { writeConfined } from '../../../base/confined-path.ts';
import type { Range } from '../git/diff.ts';
import type { Checkout } from './checkout.ts';
import { indexAs } from './inspect.ts';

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

  // The file itself may be a link.
  const placeOf = (path: string): string => join(checkout.absolute(dirname(path)), basename(path));
  const isTaken = (path: string): boolean => {
    try {
      return !!lstatSync(placeOf(path), { throwIfNoEntry: false });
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
        await rm(placeOf(path));
        await removeEmptyFolders(checkout, dirname(path));
      } else {
        await mkdir(dirname(placeOf(path)), { recursive: true });
        await rename(join(files, path), placeOf(path));
      }
    }
  });

  await indexAs(checkout, to);
  await writeConfined(checkout.workspace, checkout.inside('.git', 'index'), await readFile(checkout.index));
  return true;
}

async function removeEmptyFolders(checkout: Checkout, folder: string): Promise<void> {
  const [{ status }] = await Promise.allSettled([rmdir(checkout.absolute(folder))]);
  if (status === 'fulfilled') await removeEmptyFolders(checkout, dirname(folder));
}
