import { constants, type Dirent, existsSync, realpathSync } from 'node:fs';
import { chmod, cp, mkdir, readdir, readlink, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { create } from 'tar';
import { isInside } from '../../base/confined-path.ts';
import { codeOf, Fault } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import { packageVersion } from '../../base/package.ts';
import { keepsOwnData } from '../../harness/capabilities.ts';
import type { Config } from '../../server/config.ts';
import { checkDatabaseChoice } from '../../server/shared-folder.ts';
import { BACKUP_FORMAT, foldersOf, MANIFEST, type Manifest, SNAPSHOT } from './layout.ts';
import { requireDatabase, takeSnapshot } from './snapshot.ts';
import { openStaging } from './staging.ts';

/** It is not UTF-8, or has a `..` between backslashes, which tar takes for a way out of the folder. */
const UNRESTORABLE_NAME = /\uFFFD|(^|\\)\.\.(\\|$)/;

/**
 * Git may be at work in any folder, so what is pointed to or moved to is copied after its origin: a ref moves into
 * `packed-refs`, refs name `objects`, and loose objects move into `pack`.
 */
const COPIED_LAST = ['packed-refs', 'objects', 'pack'];

const WITH_TIMES = { preserveTimestamps: true, mode: constants.COPYFILE_FICLONE };

/** Writes the database, the books and the workspaces into one file, which appears only once it is whole. */
export async function backUp(config: Config, file: string, log: Logger): Promise<void> {
  checkDatabaseChoice(config);
  if (existsSync(file)) {
    throw new Fault('conflict', 'file_exists', `${file} exists already. Name a new file.`);
  }
  if (foldersOf(config).some(([, folder]) => isInside(folder, file))) {
    throw new Fault(
      'invalid',
      'invalid_option',
      `${file} is inside a folder that is backed up. Name a file elsewhere.`,
    );
  }

  requireDatabase(config.database);

  // Agents go on writing, and tar fails on a file that changes under it, so it is given copies.
  const { dir: staging, archive, remove } = openStaging(config.dataDir, file, log);
  // It holds every chat, and must not outlast a Ctrl+C.
  process.once('exit', remove);

  try {
    await takeSnapshot(config.database, join(staging, SNAPSHOT), log);

    const folders = foldersOf(config).filter(([, folder]) => existsSync(folder));
    const copy = { staging, links: {}, log };
    for (const [name, folder] of folders) await copyTree(realpathSync(folder), name, copy);

    const manifest: Manifest = {
      format: BACKUP_FORMAT,
      retinue: packageVersion(),
      createdAt: new Date().toISOString(),
      links: copy.links,
    };
    await writeFile(join(staging, MANIFEST), JSON.stringify(manifest));

    await create({ file: archive, cwd: staging, gzip: true, strict: true }, [
      MANIFEST,
      SNAPSHOT,
      ...folders.map(([name]) => name),
    ]);
    await writeFile(archive, '', { flag: 'a', flush: true });
    await rename(archive, file);
  } finally {
    process.off('exit', remove);
    remove();
  }
}

interface Copy {
  staging: string;
  links: Manifest['links'];
  log: Logger;
}

/** Notes links without following them, and leaves out sockets, pipes and whatever is deleted meanwhile. */
async function copyTree(from: string, to: string, copy: Copy): Promise<void> {
  const { staging, links, log } = copy;
  await mkdir(join(staging, to));

  for await (const entry of entriesOf(from)) {
    const [source, target] = [join(from, entry.name), `${to}/${entry.name}`];
    // All else that harnesses keep can be made again.
    if (/^state\/[^/]+$/.test(to) && !keepsOwnData(entry.name)) continue;
    if (UNRESTORABLE_NAME.test(entry.name)) {
      log.warn(`${source} has a name that a backup cannot hold, and was left out. Rename it`);
      continue;
    }

    try {
      if (entry.isDirectory()) await copyTree(source, target, copy);
      else if (entry.isSymbolicLink()) links[target] = await readlink(source);
      else if (entry.isFile()) await cp(source, join(staging, target), WITH_TIMES);
    } catch (error) {
      if (codeOf(error) === 'EACCES') log.warn(`${source} cannot be read, and was left out`);
      else if (codeOf(error) !== 'ENOENT') throw error;
    }
  }

  // Last, since each entry changes a folder's time. Its owner may always write it, or it could not be filled or removed.
  const { mode, atime, mtime } = await stat(from);
  await chmod(join(staging, to), mode | 0o700);
  await utimes(join(staging, to), atime, mtime);
}

/** The folder is read again for the last ones, since git may have packed what was listed into a file that was not. */
async function* entriesOf(folder: string): AsyncGenerator<Dirent> {
  const rankOf = ({ name }: Dirent): number => COPIED_LAST.indexOf(name);

  const first = (await readdir(folder, { withFileTypes: true })).filter((entry) => rankOf(entry) < 0);
  yield* first;

  const seen = new Set(first.map(({ name }) => name));
  const rest = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => !seen.has(name));
  yield* rest.sort((a, b) => rankOf(a) - rankOf(b));
}
