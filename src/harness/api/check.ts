import { SECOND_MS } from '../../base/clock.ts';
import { clip, printable } from '../../base/text.ts';
import type { Endpoint } from './endpoint.ts';
import { exchange, type Link, readJson, rootOf } from './http.ts';
import { ApiError } from './model.ts';

const TIMEOUT_MS = 15 * SECOND_MS;

/** Asks the provider for something that needs the key and costs nothing. Says what is wrong, if anything is. */
export async function checkEndpoint({ endpoint, outbound }: Link): Promise<string | undefined> {
  const { base, key, model, isCustom } = endpoint;
  const signal = AbortSignal.timeout(TIMEOUT_MS);

  try {
    const answer = await readJson(
      await exchange(outbound, { ...requestOf(endpoint), body: undefined, signal }),
    );
    return answer instanceof Object
      ? undefined
      : `${base.host} did not answer as a model API. Check the address.`;
  } catch (error) {
    if (signal.aborted) return `${base.host} did not answer in ${TIMEOUT_MS / SECOND_MS} seconds. Try again.`;
    if (!(error instanceof ApiError)) throw error;

    const { status } = error.response;
    const said = printable(key ? error.message.replaceAll(key, '…') : error.message);
    if (status === undefined) return `${base.host} ${said}. Check the address, and that it is running.`;

    // A restricted key of OpenAI's may be good for models and not for their list, and a server need not have one.
    if (/Missing scopes: api\.model\.read/.test(said) || (status === 404 && isCustom && model))
      return undefined;
    if (status === 401 || (status === 400 && /API.key/i.test(said))) {
      return key ? `${base.host} refused this key. Copy it again, whole.` : `${base.host} needs a key.`;
    }
    return `${base.host} answered ${status}: ${clip(said.replace(/\s+/g, ' '), 200)}`;
  }
}

function requestOf(endpoint: Endpoint): { url: URL; headers: Record<string, string> } {
  const { protocol, key = '' } = endpoint;
  const at = (end: RegExp, path: string): URL => {
    const url = rootOf(endpoint);
    url.pathname = url.pathname.replace(end, path);
    return url;
  };

  if (protocol === 'anthropic') {
    return {
      url: at(/(\/v1)?\/?$/, '/v1/models'),
      headers: { 'x-api-key': key, 'anthropic-version': '2023-06-01' },
    };
  }
  if (protocol === 'gemini') return { url: at(/\/?$/, '/models'), headers: { 'x-goog-api-key': key } };

  // OpenRouter lists its models for anyone.
  const url = at(/\/?$/, protocol === 'openrouter' ? '/key' : '/models');
  return { url, headers: key ? { authorization: `Bearer ${key}` } : {} };
}
