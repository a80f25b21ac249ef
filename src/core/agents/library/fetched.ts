import { Fault, messageOf } from '../../../base/errors.ts';

/** `namedBy` is the URL of the fetched book that names this one, which may lead no further than a redirect. */
export type FetchBook = (url: string, namedBy?: string) => Promise<string>;

const MOST_BOOKS = 100;

/** The books named by URL. Compiling asks for them without waiting, and is repeated once they are here. */
export class FetchedBooks {
  readonly #results = new Map<string, string | Fault>();
  readonly #wanted = new Map<string, string | undefined>();

  constructor(private readonly fetchBook: FetchBook | undefined) {}

  textAt(url: string, namedBy?: string): string | null {
    const result = this.#results.get(url);
    if (result instanceof Fault) throw result;
    if (result !== undefined || !this.fetchBook) return result ?? null;

    if (!this.#wanted.has(url) && this.#results.size + this.#wanted.size >= MOST_BOOKS) {
      throw new Fault(
        'too-many',
        'too_many_urls',
        `Books name more than ${MOST_BOOKS} others by URL. Copy some into agents/.`,
      );
    }
    this.#wanted.set(url, namedBy);
    return null;
  }

  /** Fetches what was asked for, and says whether there was any. */
  async fetchWanted(): Promise<boolean> {
    const wanted = [...this.#wanted];
    this.#wanted.clear();

    await Promise.all(
      wanted.map(async ([url, namedBy]) => {
        try {
          this.#results.set(url, (await this.fetchBook?.(url, namedBy)) ?? '');
        } catch (error) {
          const message = `${url} could not be fetched. ${messageOf(error)}`;
          this.#results.set(url, new Fault('unavailable', 'fetch_failed', message, { cause: error }));
        }
      }),
    );
    return wanted.length > 0;
  }
}
