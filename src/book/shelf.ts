import type { LentFolder } from './definition.ts';
import { nearest } from './nearest.ts';
import type { Book } from './parse.ts';
import { nameKey } from './slug.ts';

/** A book and where it came from. */
export interface Volume {
  /** Its path from the project folder, or its URL. */
  origin: string;
  /** The folder that its paths resolve from; `null` for a book fetched by URL, which may name none. */
  dir: string | null;
  book: Book;
}

/** What lies outside the books. Compiling does no I/O of its own. */
export interface Surroundings {
  /** Books to refer to where the shelf has none of the name. */
  neighbours?: Volume[];
  /** A text file's content. Throws a `Fault` that says why not. */
  read(path: string): string;
  /** The text at a URL, or `null` where nothing is fetched. Throws a `Fault` that says why not. */
  fetched(url: string, namedBy?: string): string | null;
  exists(path: string): boolean;
  /** Why a path will not do as knowledge, if it will not. */
  knowledgeProblem(path: string): string | null;
  /** Why a folder cannot be lent, if it cannot. */
  folderProblem(folder: LentFolder): string | null;
  /** Why skills at a path are left out, and what in the others has no effect. */
  skillsAt(path: string): { problems: string[]; remarks: string[] };
  /** Whether a URL leads to this server. */
  isOwnUrl(url: URL): boolean;
}

/** The books that can refer to each other by name. */
export class Shelf {
  readonly #byName = new Map<string, Volume[]>();
  readonly #byId = new Map<string, Volume[]>();
  readonly #guesses = new Map<string, string>();

  constructor(
    readonly volumes: readonly Volume[],
    readonly around: Surroundings,
  ) {
    for (const volume of volumes) {
      if (volume.book.name) file(this.#byName, nameKey(volume.book.name), volume);

      const id = idOf(volume);
      if (id) file(this.#byId, id.key, volume);
    }

    for (const volume of around.neighbours ?? []) {
      const { name } = volume.book;
      if (name && !this.find(name)) file(this.#byName, nameKey(name), volume);
    }
  }

  /** The book with this name, or else with this id. */
  find(name: string): Volume | undefined {
    return (this.#byName.get(nameKey(name)) ?? this.#byId.get(name.toLowerCase()))?.[0];
  }

  /** The book whose page on this server a URL leads to. */
  findByUrl(url: string): Volume | undefined {
    const slug = slugInUrl(url, this.around.isOwnUrl);
    return slug ? this.find(slug) : undefined;
  }

  suggest(name: string): string {
    const key = nameKey(name);
    const keys = [...this.#byName.keys()];
    const guess =
      this.#guesses.get(key) ??
      nearest(key, keys) ??
      keys.find((other) => `-${other}-`.includes(`-${key}-`)) ??
      '';
    this.#guesses.set(key, guess);

    const volume = this.#byName.get(guess)?.[0];
    return volume
      ? `Did you mean {${volume.book.name}} (${volume.origin})?`
      : 'Add its book, or correct the name.';
  }

  /** The books that claim the same name as this one, or the same id, itself included. */
  clashes(volume: Volume): { what: 'name' | 'id'; line: number; volumes: Volume[] }[] {
    const id = idOf(volume);
    const sameName = this.#byName.get(nameKey(volume.book.name ?? '')) ?? [];
    const sameId = (id && this.#byId.get(id.key)) || [];

    return [
      { what: 'name' as const, line: volume.book.nameLine, volumes: sameName },
      { what: 'id' as const, line: id?.line ?? 1, volumes: sameId },
    ].filter(({ volumes }) => volumes.length > 1);
  }
}

/** Whose page on this server a URL is. */
export function slugInUrl(url: string, isOwnUrl: Surroundings['isOwnUrl']): string | null {
  const address = URL.canParse(url) ? new URL(url) : null;
  const segment = address && isOwnUrl(address) && /^\/agents\/([^/]+)\/?$/.exec(address.pathname)?.[1];
  return segment ? new URLSearchParams(`name=${segment}`).get('name') : null;
}

function idOf({ book }: Volume): { key: string; line: number } | null {
  const block = book.blocks.findLast(({ keyword }) => keyword === 'META ID');
  // An id names a folder, and some file systems ignore case.
  return block?.content ? { key: block.content.toLowerCase(), line: block.line } : null;
}

function file(index: Map<string, Volume[]>, key: string, volume: Volume): void {
  const others = index.get(key);
  if (others) others.push(volume);
  else index.set(key, [volume]);
}
