import { readFileSync, statSync } from 'node:fs';
import { parse } from 'dotenv';
import { decodeText } from '../base/decode.ts';
import { Fault, messageOf } from '../base/errors.ts';
import type { Environment } from '../process/environment.ts';

/** The process's variables over those of a `.env` file, which is read again whenever it has changed. */
export class Variables {
  #stamp: string | undefined;
  #merged: Environment;

  /** Throws if the file is there and unreadable. */
  constructor(
    private readonly path: string,
    readonly own: Environment,
  ) {
    this.#merged = own;
    this.#read();
  }

  /** A file that turns unreadable, as it may in mid-save, keeps its last values. */
  readonly current = (): Environment => {
    try {
      this.#read();
    } catch {
      // The next start, and `retinue doctor`, say what is wrong with it.
    }
    return this.#merged;
  };

  #read(): void {
    try {
      const file = statSync(this.path, { throwIfNoEntry: false });
      // Python projects often have a folder by this name.
      const stamp = file?.isFile() ? `${file.ino} ${file.size} ${file.mtimeMs}` : '';
      if (stamp === this.#stamp) return;

      const ofFile = stamp ? parse(tidy(decodeText(readFileSync(this.path)))) : {};
      const isSet = ([, value]: [string, string | undefined]): boolean => !!value;
      this.#merged = Object.fromEntries(
        [...Object.entries(ofFile), ...Object.entries(this.own)].filter(isSet),
      );
      this.#stamp = stamp;
    } catch (error) {
      throw new Fault(
        'unavailable',
        'unreadable_env_file',
        `${this.path} cannot be read. ${messageOf(error)}`,
      );
    }
  }
}

/** As in a shell, a `#` begins a comment only after a space. The parser alone would cut a password at one. */
function tidy(text: string): string {
  return text
    .replaceAll('\u00A0', ' ')
    .replace(/^([ \t]*(?:export )?\w+[ \t]*=[ \t]*)([^\s"'`#]+#[^\s']*)(?=[ \t]*$|[ \t]+#)/gm, "$1'$2'");
}
