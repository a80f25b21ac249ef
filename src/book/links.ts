import { posix } from 'node:path';
import { storable } from '../base/text.ts';
import { mistake, quote } from './mistake.ts';
import { parse } from './parse.ts';
import type { Place } from './readers/reader.ts';
import { isNobody, isPerson, isUrl, pathFrom, type Reference, referencesIn, unwrap } from './references.ts';
import type { Shelf, Volume } from './shelf.ts';
import { tidy } from './tidy.ts';

/** What a `FROM` or an `IMPORT` brings in. */
export type Link = { kind: 'book'; volume: Volume } | { kind: 'text'; origin: string; text: string };

export const DEFAULT_PARENT = 'Adam';

const BOOK_FILE = /\.book$/i;
const TEXT_URL = /\.(?:txt|text|md|markdown|json|csv|ya?ml|xml)$/i;

/** Follows references to books and files, opening each of them once. */
export class Links {
  readonly #opened = new Map<string, Link>();

  constructor(private readonly shelf: Shelf) {
    for (const volume of shelf.volumes) this.#opened.set(volume.origin, { kind: 'book', volume });
  }

  /** Throws a `Fault` if a reference leads nowhere. */
  follow(place: Place): Link[] {
    const { keyword, content } = place.block;
    const references = this.#referencesOf(content);

    if (references.length === 0) throw mistake(`${keyword} names nothing. Write "${keyword} {Name}".`);
    if (keyword === 'FROM' && references.length > 1) {
      throw mistake('An agent has one parent. Bring in the others with IMPORT.');
    }

    const links = references.flatMap((reference) =>
      reference.kind === 'url' ? this.#byUrl(reference.url, place) : this.#byName(reference.name, place),
    );
    if (keyword === 'FROM' && links[0]?.kind === 'text') {
      throw mistake('A parent must be a book. Bring in a text file with IMPORT.');
    }
    return links;
  }

  /** With only one thing on the line, it needs no braces, and a name after `@` may have spaces. */
  #referencesOf(content: string): Reference[] {
    const whole = unwrap(content).replace(/^@/, '');
    if (isUrl(whole)) return [{ kind: 'url', url: whole }];

    const marked = referencesIn(content);
    const isOneThing =
      marked.length === 0 || (marked.length === 1 && (this.shelf.find(whole) || /^\.*\//.test(whole)));
    return whole && isOneThing ? [{ kind: 'name', name: whole }] : marked;
  }

  #byName(name: string, { block, volume, dir, findings }: Place): Link[] {
    if (isNobody(name) || volume.dir === null) return [];
    if (isPerson(name)) {
      throw mistake(`{User} is the person, who has no book for ${block.keyword}. Use TEAM.`);
    }

    const isPath = /[/\\]|\.[a-z]\w*$/i.test(name);
    const path = pathFrom(dir, name);
    const found = isPath && this.shelf.around.exists(path) ? undefined : this.shelf.find(name);
    if (found) return [{ kind: 'book', volume: found }];

    if (isPath || (this.shelf.around.exists(path) && block.keyword === 'IMPORT')) {
      const link = this.#opened.get(path);
      return [
        link ?? this.#open(path, posix.dirname(path), this.shelf.around.read(path), BOOK_FILE.test(path)),
      ];
    }
    if (block.keyword === 'FROM' && name.toLowerCase() === DEFAULT_PARENT.toLowerCase()) return [];

    const suggestion = findings.hasRoom('error') ? this.shelf.suggest(name) : '';
    throw mistake(`No agent is named ${quote(name)}. ${suggestion}`);
  }

  #byUrl(url: string, { block, volume, findings }: Place): Link[] {
    if (!isUrl(url)) throw mistake(`${quote(url)} is no valid URL. Correct it.`);

    const own = volume.dir === null ? undefined : this.shelf.findByUrl(url);
    if (own) return [{ kind: 'book', volume: own }];

    const text = this.shelf.around.fetched(url, volume.dir === null ? volume.origin : undefined);
    if (text === null) {
      findings.add('info', block.line, `${quote(url)} is left out here. The server fetches it.`);
      return [];
    }

    const isBook = block.keyword === 'FROM' || !TEXT_URL.test(new URL(url).pathname);
    return [this.#opened.get(url) ?? this.#open(url, null, text, isBook)];
  }

  #open(origin: string, dir: string | null, text: string, isBook: boolean): Link {
    const link: Link = isBook
      ? { kind: 'book', volume: { origin, dir, book: parse(text) } }
      : { kind: 'text', origin, text: tidy(storable(text)).trim() };

    this.#opened.set(origin, link);
    return link;
  }
}
