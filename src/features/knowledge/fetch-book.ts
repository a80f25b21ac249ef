import { type Clock, MINUTE_MS, SECOND_MS } from '../../base/clock.ts';
import { decodeText } from '../../base/decode.ts';
import { Fault } from '../../base/errors.ts';
import type { Outbound } from '../../base/outbound.ts';
import { MAX_BOOK_BYTES } from '../../book/parse.ts';
import type { FetchBook } from '../../core/agents/library/fetched.ts';
import { charsetOf, formatOf } from '../../documents/format.ts';

/** Short, because the server's start waits for it. */
const TIMEOUT_MS = 10 * SECOND_MS;
/** The library is read again after every edit, which should not mean a request each time. */
const FRESH_MS = 5 * MINUTE_MS;

/** Fetches the books that `FROM` and `IMPORT` name by URL. While one cannot be had, its last text serves. */
export function bookFetcher(clock: Clock, outbound: Outbound): FetchBook {
  const kept = new Map<string, { text: string; fetchedAt: number }>();

  return async (url, namedBy) => {
    const key = `${url} ${namedBy}`;
    const last = kept.get(key);
    if (last && clock.now() - last.fetchedAt < FRESH_MS) return last.text;

    const text = await fetchText(url, namedBy, outbound).catch(
      (error) => last?.text ?? Promise.reject(error),
    );
    kept.set(key, { text, fetchedAt: clock.now() });
    return text;
  };
}

async function fetchText(url: string, namedBy: string | undefined, outbound: Outbound): Promise<string> {
  const { download } = await import('../../documents/download.ts');
  const { bytes, contentType } = await download(url, {
    maxBytes: MAX_BOOK_BYTES,
    timeoutMs: TIMEOUT_MS,
    namedBy,
    outbound,
  });

  if (formatOf(bytes, '') === 'html') {
    throw new Fault(
      'invalid',
      'not_a_book',
      "It is a web page, not a book. Name the address of the book's raw text.",
    );
  }
  return decodeText(bytes, charsetOf(bytes, 'text', contentType));
}
