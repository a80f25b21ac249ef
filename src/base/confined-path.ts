import { accessSync, constants, lstatSync, mkdirSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { Fault } from './errors.ts';
import { replaceFile } from './replace-file.ts';

// An agent can put anything in its workspace, so the server reaches into one only through this file.

export function isInside(root: string, path: string): boolean {
  const rest = relative(root, resolve(root, path));
  return rest !== '..' && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** The absolute form of `path`, which need not exist, provided that no `..` or link leads it out of `root`. */
export function confinedPath(root: string, path: string): string {
  if (path.includes('\0') || !isInside(root, path)) {
    throw new Fault(
      'forbidden',
      'outside_workspace',
      `"${path}" is outside the workspace. Name a path in it.`,
    );
  }

  const target = resolve(root, path);
  let step = root;
  for (const segment of relative(root, target).split(sep).filter(Boolean)) {
    step = join(step, segment);
    const entry = lstatSync(step, { throwIfNoEntry: false });
    if (!entry) break;
    if (entry.isSymbolicLink()) {
      const message = `"${relative(root, step)}" is a symbolic link, which is never followed. Use the real file.`;
      throw new Fault('forbidden', 'symbolic_link', message);
    }
  }
  return target;
}

/** Reads a regular file. A pipe or device is refused rather than waited for. */
export async function readConfined(root: string, path: string, maxBytes: number): Promise<Buffer> {
  const file = await openConfined(root, path, constants.O_RDONLY);
  try {
    if ((await file.stat()).size > maxBytes) {
      const message = `"${path}" is larger than the limit of ${maxBytes.toLocaleString('en-US')} bytes.`;
      throw new Fault('too-large', 'file_too_large', message);
    }
    return await file.readFile();
  } finally {
    await file.close();
  }
}

/** Creates or replaces a regular file, whole or not at all, and creates the folders above it. */
export async function writeConfined(root: string, path: string, content: string | Uint8Array): Promise<void> {
  mkdirSync(dirname(confinedPath(root, path)), { recursive: true });

  const target = confinedPath(root, path);
  const earlier = lstatSync(target, { throwIfNoEntry: false });
  if (earlier && !earlier.isFile()) throw notAFile(path);
  // A rename would replace a read-only file too.
  if (earlier) accessSync(target, constants.W_OK);

  replaceFile(target, content);
}

export async function openConfined(root: string, path: string, flags: number): Promise<FileHandle> {
  const file = await open(confinedPath(root, path), flags | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  if ((await file.stat()).isFile()) return file;

  await file.close();
  throw notAFile(path);
}

function notAFile(path: string): Fault {
  return new Fault('invalid', 'not_a_file', `"${path}" is not a regular file.`);
}
