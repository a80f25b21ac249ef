import { existsSync, mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Fault, messageOf } from '../../base/errors.ts';
import type { ServerProcessOptions } from './options.ts';

const MOST_ENTRIES_NAMED = 30;

/** A server's working folder, which a cleaner of temporary files may empty at any time. */
export class Folder {
  #temporary: string | undefined;

  constructor(private readonly options: Pick<ServerProcessOptions, 'dir' | 'ownsDir' | 'scaffold'>) {}

  async prepare(name: string): Promise<string> {
    const { scaffold } = this.options;
    const dir = this.#make();
    if (!scaffold || existsSync(join(dir, scaffold.file))) return dir;

    const fail = (what: string, cause?: unknown): Fault => {
      const message = `${name} could not be set up: its scaffold ${what}. ${describeContents(dir)}`;
      return new Fault('unavailable', 'scaffold_failed', message, { cause });
    };
    try {
      await scaffold.write(dir);
    } catch (error) {
      throw fail(`failed (${messageOf(error)})`, error);
    }
    if (!existsSync(join(dir, scaffold.file))) throw fail(`wrote no ${scaffold.file}`);
    return dir;
  }

  async release(): Promise<void> {
    const owned = this.#temporary ?? (this.options.ownsDir ? this.options.dir : undefined);
    this.#temporary = undefined;
    if (owned) await rm(owned, { recursive: true, force: true, maxRetries: 3 });
  }

  #make(): string {
    if (this.options.dir) {
      mkdirSync(this.options.dir, { recursive: true });
      return resolve(this.options.dir);
    }

    if (!this.#temporary || !existsSync(this.#temporary)) {
      this.#temporary = mkdtempSync(join(tmpdir(), 'retinue-server-'));
    }
    return this.#temporary;
  }
}

function describeContents(dir: string): string {
  const names = existsSync(dir) ? readdirSync(dir).sort() : [];
  if (names.length === 0) return `${dir} is empty.`;

  const more = names.length > MOST_ENTRIES_NAMED ? ' and more' : '';
  return `${dir} holds: ${names.slice(0, MOST_ENTRIES_NAMED).join(', ')}${more}.`;
}
