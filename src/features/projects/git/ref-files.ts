// Reads refs from their files. Starting a git would cost more, and none may be started in a checkout.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { confinedPath, readConfined } from '../../../base/confined-path.ts';
import { codeOf } from '../../../base/errors.ts';

const MAX_BYTES = 64 * 2 ** 20;

/** An annotated tag has a second line, with the commit that it names. */
export const PACKED_REF = /^(\w+) (.+)\n(?:\^\w+\n)?/gm;
const OBJECT_ID = /^([\da-f]{40}|[\da-f]{64})$/;
/** What `git check-ref-format` refuses, and a name that would pass for an option. */
const BAD_NAME = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/[./]|\.lock(\/|$)|[./]$|^refs\/heads\/-/u;

/** A repository's own folder, such as `.git`, at `path` under `root`. */
export class RefFiles {
  constructor(
    private readonly root: string,
    private readonly path = '.',
  ) {}

  /** Object ids by full name, of the refs in these folders. One that names another ref is left out. */
  async list(...folders: string[]): Promise<Map<string, string>> {
    // In this order, a ref that git is packing meanwhile is seen in one place or the other.
    const loose: [string, string][] = [];
    for (const folder of folders) loose.push(...(await this.#loose(folder)));
    const packed = [...(await this.read('packed-refs')).matchAll(PACKED_REF)]
      .map(([, id = '', name = '']): [string, string] => [name, id])
      .filter(([name]) => folders.some((folder) => name.startsWith(`${folder}/`)));

    const refs = new Map([...packed, ...loose]);
    return new Map([...refs].filter(([name, id]) => isRefName(name) && OBJECT_ID.test(id)));
  }

  /** The branch that it is on, or else its commit. */
  async head(): Promise<{ branch?: string; commit?: string }> {
    const text = (await this.read('HEAD')).trim();
    return OBJECT_ID.test(text) ? { commit: text } : { branch: text.replace('ref: refs/heads/', '') };
  }

  /** A file that is missing reads as empty. */
  read(name: string): Promise<string> {
    return readConfined(this.root, join(this.path, name), MAX_BYTES).then(String, ifMissing(''));
  }

  async #loose(folder: string): Promise<[string, string][]> {
    const dir = confinedPath(this.root, join(this.path, folder));
    const refs: [string, string][] = [];
    for (const entry of await readdir(dir, { withFileTypes: true }).catch(ifMissing([]))) {
      const name = `${folder}/${entry.name}`;
      if (entry.isDirectory()) refs.push(...(await this.#loose(name)));
      const text = entry.isFile() && (await this.read(name)).trim();
      if (text) refs.push([name, text]);
    }
    return refs;
  }
}

export function isRefName(name: string): boolean {
  return !BAD_NAME.test(name);
}

function ifMissing<Value>(value: Value): (error: unknown) => Value {
  return (error) => {
    if (codeOf(error) === 'ENOENT') return value;
    throw error;
  };
}
