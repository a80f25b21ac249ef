import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { confinedPath } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { codeOf, Fault } from '../../base/errors.ts';
import { replaceFile } from '../../base/replace-file.ts';
import { clip, storable } from '../../base/text.ts';
import { MAX_BOOK_BYTES, TOO_LARGE } from '../../book/parse.ts';

export interface BookFile {
  /** From the project folder, such as `agents/helper.book`. */
  path: string;
  /** With LF line ends, however it was saved. */
  source: string;
  /** Changes whenever the file's bytes do. */
  revision: string;
}

const FOLDER = 'agents';
const BOM = '\uFEFF';

const CAUSES: Record<string, string> = {
  EACCES: "permission is denied. Let the server's user read and write agents/",
  EPERM: "permission is denied. Let the server's user read and write agents/",
  EROFS: 'agents/ is on a read-only volume. Edit the book where it is kept',
  ENOSPC: 'the disk is full. Free some space',
  ENOTDIR: 'a part of that path is a file, not a folder. Choose another',
  ENAMETOOLONG: 'the name is too long. Choose a shorter one',
};

/** The files that the editor may touch: `.book` files under `agents/`, reached through no link. */
export class BookFiles {
  constructor(private readonly projectDir: string) {}

  read(path: string): BookFile {
    const bytes = explained(path, () => bytesAt(this.locate(path)));
    if (bytes) return { path, source: decodeText(bytes), revision: revisionOf(bytes) };
    throw new Fault(
      'not-found',
      'unknown_book',
      `There is no book ${path}. It may have been moved or removed.`,
    );
  }

  /**
   * Writes only if the file is still at `revision`, or with `null` if there is none. It is synchronous, so that no
   * other save can come between the check and the write.
   */
  save(path: string, source: string, revision: string | null): BookFile {
    const text = storable(source).replace(/\r\n?/g, '\n');
    if (Buffer.byteLength(text) > MAX_BOOK_BYTES) throw new Fault('too-large', 'book_too_large', TOO_LARGE);

    return explained(path, () => {
      const file = this.locate(path);
      const earlier = bytesAt(file);
      if ((earlier && revisionOf(earlier)) !== revision) {
        const change = revision === null ? 'exists already' : earlier ? 'has changed on disk' : 'is gone';
        const message = `${path} ${change}, so nothing was saved. Read it again, and save with its revision.`;
        throw new Fault('conflict', 'book_changed', message);
      }

      const bytes = Buffer.from(inStyleOf(earlier?.toString() ?? '', text));
      mkdirSync(dirname(file), { recursive: true });
      replaceFile(file, bytes);
      return { path, source: text, revision: revisionOf(bytes) };
    });
  }

  /** Only if the file is still as it was read. */
  remove({ path, revision }: Omit<BookFile, 'source'>): void {
    if (this.read(path).revision !== revision) {
      throw new Fault('conflict', 'book_changed', `${path} has changed on disk, so it was kept. Try again.`);
    }
    explained(path, () => rmSync(this.locate(path)));
  }

  /** That path, or else the first like it at which there is no file. */
  freePath(wanted: string): string {
    let path = wanted;
    for (let count = 2; existsSync(this.locate(path)); count++)
      path = wanted.replace(/(?=\.book$)/i, `-${count}`);
    return path;
  }

  /** The absolute path, if it is one at which a book would be found. */
  locate(path: string): string {
    const [top, ...rest] = path.split('/');
    const isPlain = rest.every((name) => name !== '' && !/^\.|[\\\p{Cc}]/u.test(name));
    if (top !== FOLDER || !isPlain || !/\.book$/i.test(path)) {
      const message = `"${clip(path, 200)}" is not a book's path. Name a .book file under agents/, such as agents/helper.book.`;
      throw new Fault('invalid', 'invalid_book_path', message);
    }
    return explained(path, () => confinedPath(join(this.projectDir, FOLDER), posix.join(...rest)));
  }
}

function bytesAt(file: string): Buffer | null {
  const entry = statSync(file, { throwIfNoEntry: false });
  if (!entry) return null;
  if (!entry.isFile()) throw new Fault('invalid', 'not_a_file', 'That is not a regular file. Name a book.');
  // In UTF-16, the largest book takes twice the bytes.
  if (entry.size > 2 * MAX_BOOK_BYTES + 2) throw new Fault('too-large', 'book_too_large', TOO_LARGE);
  return readFileSync(file);
}

function revisionOf(bytes: Buffer): string {
  return hash('sha256', bytes, 'base64url');
}

/** Keeps the line ends and byte order mark, so that git shows only the lines that were edited. */
function inStyleOf(earlier: string, text: string): string {
  const lines = earlier.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
  return earlier.startsWith(BOM) && !text.startsWith(BOM) ? BOM + lines : lines;
}

function explained<Result>(path: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const cause = CAUSES[codeOf(error) ?? ''];
    if (!cause) throw error;
    throw new Fault('conflict', 'book_unusable', `${clip(path, 200)} cannot be used: ${cause}.`, {
      cause: error,
    });
  }
}
