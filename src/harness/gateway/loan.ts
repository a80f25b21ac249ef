import type { IncomingHttpHeaders } from 'node:http';
import { endToEnd } from '../../process/network/onward.ts';

const VERSION = String.raw`(?:(?:/[a-z]+){0,2}/v\d\w*)?`;
const route = (pattern: string): RegExp => new RegExp(`^${VERSION}(?:${pattern})$`);

const GEMINI_MODEL = String.raw`(?:/publishers/google)?/models/[\w.-]+`;
const AZURE_MODEL = String.raw`(?:/openai)?/deployments/\w[\w.-]*`;

/** A key also opens files, batches, fine-tuning and the account itself. None of those is here. */
const PAID_ROUTES = route(
  `/messages|/responses(?:/compact)?|(?:${AZURE_MODEL})?/chat/completions|${GEMINI_MODEL}:(?:streamG|g)enerateContent`,
);
const FREE_POSTS = route(`/messages/count_tokens|${GEMINI_MODEL}:countTokens`);
const FREE_GETS = route(String.raw`/models(?:/\w[\w.:-]*)?`);

/** A provider may echo any other header. */
const KEY_HEADERS = ['authorization', 'x-api-key', 'x-goog-api-key', 'api-key'];

/** One provider's model routes, lent to a harness that never sees the keys. */
export class Loan {
  /** The real keys, by their placeholders. */
  readonly #keys = new Map<string, string>();

  /** `url` stands for `provider` in the harness's settings. `headers` go with every request. */
  constructor(
    readonly url: string,
    private readonly provider: URL,
    private readonly headers: Record<string, string>,
  ) {}

  placeholderFor(key: string): string {
    const placeholder = `placeholder-${this.#keys.size + 1}-for-the-gateway`;
    this.#keys.set(placeholder, key.trim());
    return placeholder;
  }

  /** Where a request to the rest of a path goes, if it is one of the model's. */
  targetOf(method: string | undefined, rest: string): { url: URL; isPaid: boolean } | undefined {
    const [path = '', query] = rest.split('?');
    const isPaid = method === 'POST' && PAID_ROUTES.test(path);
    const isFree = method === 'POST' ? FREE_POSTS.test(path) : method === 'GET' && FREE_GETS.test(path);
    if (!isPaid && !isFree) return undefined;

    const url = new URL(this.provider);
    url.pathname = url.pathname.replace(/\/$/, '') + path;
    for (const [name, value] of new URLSearchParams(query)) url.searchParams.set(name, value);
    return { url, isPaid };
  }

  headersFor({ host, ...given }: IncomingHttpHeaders): IncomingHttpHeaders {
    const { 'transfer-encoding': framing, ...headers } = endToEnd(given);
    for (const name of KEY_HEADERS) {
      const [, scheme = '', placeholder = ''] = /^(Bearer )?(.*)$/.exec(String(headers[name])) ?? [];
      const key = this.#keys.get(placeholder);
      if (key) headers[name] = scheme + key;
    }

    // The answer is read on its way, for its usage.
    return { ...headers, ...Object.fromEntries(new Headers(this.headers)), 'accept-encoding': 'identity' };
  }

  /** A refusal may quote the key that it refuses. */
  withoutKeys(text: string): string {
    const long = [...this.#keys.values()].filter((key) => key.length >= 8);
    return long.reduce((rest, key) => rest.replaceAll(key, '[secret]'), text);
  }
}
