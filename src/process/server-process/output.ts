import { appendFileSync, mkdtempSync, renameSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { printable } from '../../base/text.ts';

/** A server that prints a line with this in it names the cause of its failure to start. */
export const STARTUP_ERROR_MARK = 'RETINUE_STARTUP_ERROR:';

const TAIL_CHARS = 3000;
const MAX_FILE_CHARS = 5 * 2 ** 20;

/** What is remembered of one launch's output, however much there is. */
export class Output {
  #tail = '';
  #marked: string | undefined;

  constructor(streams: Readable[], file: DebugLog | undefined) {
    for (const stream of streams) {
      let unfinished = '';

      stream.on('data', (text: string) => {
        file?.append(text);
        // Twice as much, since colour codes will be taken out.
        this.#tail = (this.#tail + text).slice(-2 * TAIL_CHARS);

        const lines = (unfinished + text).split('\n');
        const marked = lines.findLast((line) => line.includes(STARTUP_ERROR_MARK));
        this.#marked = marked?.split(STARTUP_ERROR_MARK).at(-1) ?? this.#marked;
        unfinished = lines.at(-1)?.slice(0, TAIL_CHARS) ?? '';
      });
    }
  }

  get tail(): string {
    return printable(this.#tail).trim().slice(-TAIL_CHARS);
  }

  get startupError(): string | undefined {
    return (
      printable(this.#marked ?? '')
        .trim()
        .slice(0, TAIL_CHARS) || undefined
    );
  }
}

/** Only debug mode writes output to disk, so no log is left behind, even by `kill -9`. */
export class DebugLog {
  readonly path = join(mkdtempSync(join(tmpdir(), 'retinue-log-')), 'server.log');
  #size = 0;

  constructor() {
    this.append('');
  }

  append(text: string): void {
    try {
      if (this.#size > MAX_FILE_CHARS) {
        this.#size = 0;
        renameSync(this.path, `${this.path}.1`);
      }
      appendFileSync(this.path, text);
      this.#size += text.length;
    } catch {
      // A full disk or a purged folder must not take the server down. Failures still carry the tail.
    }
  }
}
