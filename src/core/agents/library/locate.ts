import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { tidy } from '../../../book/tidy.ts';

/**
 * The file that an absolute path in a book means, or `null`. A name on disk may have decomposed accents (from
 * macOS) or non-breaking spaces, which a book's text never has once it is read.
 */
export function locate(path: string): string | null {
  if (existsSync(path)) return path;

  const folder = dirname(path) !== path && /[ \P{ASCII}]/u.test(path) ? locate(dirname(path)) : null;
  if (!folder) return null;

  try {
    const name = readdirSync(folder).find((entry) => tidy(entry) === basename(path));
    return name === undefined ? null : join(folder, name);
  } catch {
    return null;
  }
}
