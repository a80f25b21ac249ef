import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Fault, messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import { takeSoleUse } from '../../db/sole-use.ts';
import { prepareDataDir } from '../../server/data-dir.ts';

const PREFIX = 'backing-up-';
/** Held for as long as the backup's process lives. */
const LOCK = 'lock';
/** Holds the path of the destination's folder. */
const DESTINATION = 'destination';

export interface Staging {
  /** For the copies. It is in the data folder, since the destination may keep neither modes nor the case of names. */
  dir: string;
  /** An empty file beside the destination, which can be renamed to it. */
  archive: string;
  remove(): void;
}

/** Makes room for a backup to `file`, after clearing what killed backups have left. */
export function openStaging(dataDir: string, file: string, log: Logger): Staging {
  prepareDataDir(dataDir);
  clearLeftovers(dataDir, log);

  const dir = mkdtempSync(join(dataDir, PREFIX));
  const release = takeSoleUse(join(dir, LOCK));
  const remove = (): void => {
    release?.();
    removeStaging(dir);
  };

  const beside = besideOf(dir, dirname(file));
  const archive = join(beside, 'archive');
  try {
    writeFileSync(join(dir, DESTINATION), dirname(file));
    mkdirSync(beside, { mode: 0o700 });
    // The destination is often the project's repository.
    writeFileSync(join(beside, '.gitignore'), '*\n');
    writeFileSync(archive, '', { mode: 0o600 });
  } catch (error) {
    remove();
    const message = `${file} cannot be written (${messageOf(error)}). Name a file elsewhere.`;
    throw new Fault('unavailable', 'unwritable_folder', message, { cause: error });
  }
  return { dir, archive, remove };
}

function clearLeftovers(dataDir: string, log: Logger): void {
  for (const name of readdirSync(dataDir).filter((it) => it.startsWith(PREFIX))) {
    const dir = join(dataDir, name);
    try {
      const release = takeSoleUse(join(dir, LOCK));
      release?.();
      if (release) removeStaging(dir);
    } catch (error) {
      log.warn(
        `${dir} was left by an earlier backup, and cannot be removed (${messageOf(error)}). Delete it`,
      );
    }
  }
}

function removeStaging(dir: string): void {
  const note = join(dir, DESTINATION);
  const folders = existsSync(note) ? [besideOf(dir, readFileSync(note, 'utf8')), dir] : [dir];
  for (const folder of folders.filter(existsSync))
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

function besideOf(dir: string, destination: string): string {
  return join(destination, `.retinue-${basename(dir)}`);
}
