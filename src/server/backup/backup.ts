import { constants, existsSync, realpathSync } from 'node:fs';
import {
  copyFile,
  mkdir,
  mkdtemp,
  readdir,
  readlink,
  rename,
  rm,
  symlink,
  writeFile,
} from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { create } from 'tar';
import { isInside } from '../../base/confined-path.ts';
import { codeOf, Fault, messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import { packageVersion } from '../../base/package.ts';
import type { Config } from '../config.ts';
import { BACKUP_FORMAT, foldersOf, MANIFEST, SNAPSHOT } from './layout.ts';
import { takeSnapshot } from './snapshot.ts';

/** Writes the database, the books and the workspaces into one file, which appears only once it is whole. */
export async function backUp(config: Config, file: string, log: Logger): Promise<void> {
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

  // Agents go on writing, and tar fails on a file that changes under it, so it is given copies.
  const staging = await mkdtemp(join(dirname(file), '.retinue-backup-')).catch((error) => {
    throw new Fault(
      'unavailable',
      'unwritable_folder',
      `${file} cannot be written (${messageOf(error)}). Name a file elsewhere.`,
    );
  });

  try {
    await takeSnapshot(config.database, join(staging, SNAPSHOT), log);

    const folders = foldersOf(config).filter(([, folder]) => existsSync(folder));
    for (const [name, folder] of folders) await copyTree(realpathSync(folder), join(staging, name), log);

    const manifest = {
      format: BACKUP_FORMAT,
      retinue: packageVersion(),
      createdAt: new Date().toISOString(),
    };
    await writeFile(join(staging, MANIFEST), JSON.stringify(manifest));

    const archive = join(staging, 'archive');
    await writeFile(archive, '', { mode: 0o600 });
    await create({ file: archive, cwd: staging, gzip: true, strict: true }, [
      MANIFEST,
      SNAPSHOT,
      ...folders.map(([name]) => name),
    ]);
    await writeFile(archive, '', { flag: 'a', flush: true });
    await rename(archive, file);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** Copies links as links, and leaves out sockets, pipes and whatever is deleted meanwhile. */
async function copyTree(from: string, to: string, log: Logger): Promise<void> {
  await mkdir(to);

  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    try {
      if (entry.isDirectory()) await copyTree(source, target, log);
      else if (entry.isSymbolicLink()) await symlink(await readlink(source), target);
      else if (entry.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE);
    } catch (error) {
      if (codeOf(error) === 'EACCES') log.warn(`${source} cannot be read, and was left out`);
      else if (codeOf(error) !== 'ENOENT') throw error;
    }
  }
}
