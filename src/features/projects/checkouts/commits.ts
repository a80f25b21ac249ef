import { constants, createWriteStream, existsSync } from 'node:fs';
import { copyFile, link, lstat, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { openConfined } from '../../../base/confined-path.ts';
import { keptRef } from '../git/repository.ts';
import type { Checkout } from './checkout.ts';

const OBJECT_FOLDER = /^([\da-f]{2}|pack)$/;
const OBJECT_FILE = /^([\da-f]{38,62}|[\w-]+\.(pack|idx))$/;
const CHECKING = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'fetch.fsckObjects', GIT_CONFIG_VALUE_0: 'true' };

/**
 * Brings commits back into the server's copy, and returns those that it now has. The checkout's object files are put
 * into a repository of our own making, and fetching from that checks each object and works out its id anew.
 */
export async function bringBack(checkout: Checkout, commits: string[]): Promise<Set<string>> {
  const { repository } = checkout;
  const known = new Set((await repository.refs()).values());
  for (const commit of commits) if (!known.has(commit) && (await repository.keeps(commit))) known.add(commit);
  const wanted = [...new Set(commits)].filter((commit) => !known.has(commit));
  if (wanted.length === 0) return known;

  await repository.withScratch(async (scratch) => {
    await gatherObjects(checkout, scratch);
    const fetch = async (ids: string[]): Promise<void> => {
      const refspecs = ids.map((id) => `${id}:${keptRef(id)}`);
      await repository.fetchFrom(scratch, refspecs, [], { isAsUser: false, env: CHECKING });
      for (const id of ids) known.add(id);
    };

    // One damaged branch must not keep the others away.
    await fetch(wanted).catch(async () => {
      for (const id of wanted) await Promise.allSettled([fetch([id])]);
    });
  });
  return known;
}

async function gatherObjects(checkout: Checkout, into: string): Promise<void> {
  const { dir } = checkout.repository;
  for (const folder of ['refs', 'objects/info']) await mkdir(join(into, folder), { recursive: true });
  for (const file of ['HEAD', 'config', 'shallow']) {
    if (existsSync(join(dir, file))) await copyFile(join(dir, file), join(into, file));
  }
  await writeFile(join(into, 'objects', 'info', 'alternates'), `${join(dir, 'objects')}\n`);

  for (const folder of await namesIn(checkout.absolute('.git', 'objects'), OBJECT_FOLDER)) {
    await mkdir(join(into, 'objects', folder));
    for (const file of await namesIn(checkout.absolute('.git', 'objects', folder), OBJECT_FILE)) {
      await borrow(checkout, join('.git', 'objects', folder, file), join(into, 'objects', folder, file));
    }
  }
}

async function namesIn(dir: string, pattern: RegExp): Promise<string[]> {
  return (await readdir(dir)).filter((name) => pattern.test(name));
}

/** By a hard link where the volume has them, since a pack may be huge. */
async function borrow(checkout: Checkout, path: string, target: string): Promise<void> {
  try {
    await link(checkout.absolute(path), target);
  } catch {
    const file = await openConfined(checkout.workspace, checkout.inside(path), constants.O_RDONLY);
    await pipeline(file.createReadStream(), createWriteStream(target));
  }
  if (!(await lstat(target)).isFile()) await rm(target);
}
