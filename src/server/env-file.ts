import { readFileSync, statSync } from 'node:fs';
import { decodeText } from '../base/decode.ts';
import { Fault, messageOf } from '../base/errors.ts';
import type { Environment } from '../process/environment.ts';
import { type Expanded, expandEnvFile } from './env-expansion.ts';

/** The process's variables over those of a `.env` file, which is read again whenever it has changed. */
export class Variables {
  #stamp: string | undefined;
  #merged: Environment;
  #problem: string | undefined;
  #lines = new Map<string, Expanded>();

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
      this.#problem = undefined;
    } catch (error) {
      this.#problem = messageOf(error);
    }
    return this.#merged;
  };

  /** Why the file could not be read, if it could not when it was last looked at. */
  get problem(): string | undefined {
    return this.#problem;
  }

  /** Those that the file sets, as it is now. */
  names(): string[] {
    this.current();
    return [...this.#lines.keys()];
  }

  lineOf(name: string): Expanded | undefined {
    return this.#lines.get(name);
  }

  /** Whether the file gives it a value in vain. */
  isOverridden(name: string): boolean {
    const written = this.#lines.get(name)?.value;
    return !!written && !!this.own[name] && this.own[name] !== written;
  }

  #read(): void {
    try {
      const file = statSync(this.path, { throwIfNoEntry: false });
      // Python projects often have a folder by this name.
      const stamp = file?.isFile() ? `${file.ino} ${file.size} ${file.mtimeMs}` : '';
      if (stamp === this.#stamp) return;

      this.#lines = expandEnvFile(stamp ? decodeText(readFileSync(this.path)) : '', this.own);
      // A key with a hole in it would be easy to guess, so it is unset. An address is left to fail as typed, since
      // without it the key would go to the default provider.
      const ofFile = [...this.#lines]
        .filter(([name, { isIncomplete }]) => !isIncomplete || name.endsWith('_URL'))
        .map(([name, { value }]): [string, string] => [name, value]);
      const isSet = ([, value]: [string, string | undefined]): boolean => !!value;
      this.#merged = Object.fromEntries([...ofFile, ...Object.entries(this.own)].filter(isSet));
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
