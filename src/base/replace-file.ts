import {
  closeSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { codeOf } from './errors.ts';
import { newId } from './id.ts';

/**
 * Creates or replaces a file so that a reader, a crash or a full disk meets the old content or the new, whole.
 * A file that exists keeps its mode and owner, and `mode` is for a new one. A link at `path` is not followed.
 * It is synchronous, so that nothing in this process comes between a caller's check and the write.
 */
export function replaceFile(path: string, content: string | Uint8Array, mode = 0o666): void {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  const earlier = entry?.isFile() ? entry : undefined;
  // Hidden, so that whoever watches the folder passes over it.
  const draft = join(dirname(path), `.${newId()}.tmp`);

  const file = openSync(draft, 'wx', earlier ? 0o600 : mode);
  try {
    writeFileSync(file, content);
    if (earlier) takeAfter(file, earlier);
    fsyncSync(file);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    if (codeOf(error) !== 'EBUSY' || !earlier) throw error;
    overwriteMounted(path, Buffer.from(content));
  } finally {
    closeSync(file);
  }
}

/** The file that `path` leads to, which need not exist. Only for a user's own files, never for a workspace's. */
export function throughLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? throughLinks(resolve(realpathSync(dirname(path)), readlinkSync(path))) : path;
  }
}

function takeAfter(file: number, { uid, gid, mode }: Stats): void {
  for (const change of [() => fchownSync(file, uid, gid), () => fchmodSync(file, mode & 0o777)]) {
    try {
      change();
    } catch (error) {
      // Only root may give a file away, and some file systems have neither owners nor modes.
      if (!['EPERM', 'EINVAL', 'ENOTSUP'].includes(codeOf(error) ?? '')) throw error;
    }
  }
}

/** No rename can replace a file that is mounted by itself. It grows first, so that a full disk costs it nothing. */
function overwriteMounted(path: string, bytes: Buffer): void {
  const file = openSync(path, 'r+');
  const { size } = fstatSync(file);
  const write = (from: number, to: number): void => {
    for (let at = from; at < to; ) at += writeSync(file, bytes, at, to - at, at);
  };

  try {
    write(size, bytes.length);
    write(0, Math.min(size, bytes.length));
    ftruncateSync(file, bytes.length);
    fsyncSync(file);
  } catch (error) {
    ftruncateSync(file, size);
    throw error;
  } finally {
    closeSync(file);
  }
}
