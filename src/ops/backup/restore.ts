import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { chmod, cp, mkdir, mkdtemp, rename, rm, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { extract, type ReadEntry } from 'tar';
import { confinedPath } from '../../base/confined-path.ts';
import { codeOf, Fault, messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import { isPostgresUrl } from '../../db/open.ts';
import type { Config } from '../../server/config.ts';
import { claimDataDir, prepareDataDir } from '../../server/data-dir.ts';
import { folderIdPath } from '../../server/shared-folder.ts';
import { extendGitignore } from '../scaffold.ts';
import { BACKUP_FORMAT, foldersOf, MANIFEST, Manifest, SNAPSHOT } from './layout.ts';
import { loadIntoPostgres, readySnapshot } from './snapshot.ts';

/**
 * Puts a backup into a project. Whatever is in the way is an error, or with `replaces` is moved aside, never
 * deleted. Returns the folder that it was moved to, if anything was.
 */
export async function restore(
  config: Config,
  file: string,
  replaces: boolean,
  log: Logger,
): Promise<string | undefined> {
  const { dataDir, database } = config;
  const isPostgres = isPostgresUrl(database);
  prepareDataDir(dataDir);

  // A project that is moving to PostgreSQL may still have its SQLite server running.
  const release = claimDataDir({ ...config, database: isPostgres ? join(dataDir, SNAPSHOT) : database });
  const staging = await mkdtemp(join(dataDir, 'restoring-'));

  try {
    const folders = foldersOf(config);
    const databaseFiles = isPostgres ? [] : ['', '-wal', '-shm'].map((ending) => database + ending);
    const places = [...folders, ...databaseFiles.map((path) => [basename(path), path] as const)];
    const inTheWay = places.filter(([, path]) => hasContent(path));
    if (inTheWay[0] && !replaces) {
      const message = `${inTheWay[0][1]} exists already, and nothing was restored. Restore into an empty folder with --dir, or add --force to move it aside.`;
      throw new Fault('conflict', 'would_overwrite', message);
    }

    await unpack(file, staging);
    await readySnapshot(join(staging, SNAPSHOT), log);
    if (isPostgres) await loadIntoPostgres(join(staging, SNAPSHOT), database, log);

    const aside = inTheWay.length > 0 ? await mkdtemp(join(dataDir, 'replaced-')) : undefined;
    if (aside) for (const [name, path] of inTheWay) await move(path, join(aside, name));

    for (const [name, path] of folders) {
      if (existsSync(join(staging, name))) await move(join(staging, name), path);
    }
    if (!isPostgres) await move(join(staging, SNAPSHOT), database);

    // Empty, it tells the commands where the project now is, and the first server fills it in.
    await (isPostgres ? writeFile(folderIdPath(dataDir), '') : rm(folderIdPath(dataDir), { force: true }));
    extendGitignore(config.projectDir);
    return aside;
  } finally {
    // An extraction that failed may still be writing its last file.
    await rm(staging, { recursive: true, force: true, maxRetries: 3 });
    release();
  }
}

function hasContent(path: string): boolean {
  const entry = statSync(path, { throwIfNoEntry: false });
  return !!entry && (!entry.isDirectory() || readdirSync(path).length > 0);
}

async function unpack(file: string, into: string): Promise<void> {
  let manifest: Manifest;
  try {
    await extractWithModes(file, into);
    if (!existsSync(join(into, SNAPSHOT))) throw new Error('it holds no database');
    manifest = Manifest.parse(JSON.parse(readFileSync(join(into, MANIFEST), 'utf8')));
  } catch (error) {
    const message = `${file} cannot be read as a Retinue backup (${messageOf(error)}), and nothing was restored. Name a whole file made by "retinue backup".`;
    throw new Fault('unavailable', 'unreadable_backup', message, { cause: error });
  }

  if (manifest.format > BACKUP_FORMAT) {
    throw new Fault(
      'conflict',
      'newer_backup',
      `${file} was made by Retinue ${manifest.retinue}. Upgrade to that version to restore it.`,
    );
  }
  for (const [path, target] of Object.entries(manifest.links)) {
    const link = confinedPath(into, path);
    const { atime, mtime } = await stat(dirname(link));
    await symlink(target, link);
    await utimes(dirname(link), atime, mtime);
  }
}

/** Tar leaves modes to the umask, and a folder's time to the last file that is put in it. */
async function extractWithModes(file: string, into: string): Promise<void> {
  const entries: ReadEntry[] = [];
  await extract({
    file,
    cwd: into,
    preserveOwner: false,
    strict: true,
    // A file of zeros, such as a disk image, passes tar's limit of 1,000 to 1.
    maxDecompressionRatio: Number.POSITIVE_INFINITY,
    onReadEntry: (entry) => entries.push(entry),
  });

  for (const { type, path, mode, mtime } of entries) {
    if (type !== 'File' && type !== 'Directory') continue;
    if (mode) await chmod(join(into, path), mode & 0o777);
    if (mtime) await utimes(join(into, path), mtime, mtime);
  }
}

async function move(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  try {
    await rename(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    await cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    await rm(from, { recursive: true });
  }
}
