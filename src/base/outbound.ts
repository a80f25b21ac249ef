import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { SecureContext } from 'node:tls';
import type { Dispatcher } from 'undici';
import { isLoopbackHost } from './address.ts';
import { codeOf, Fault } from './errors.ts';

type Variables = Readonly<Record<string, string | undefined>>;

const PROXY_VARIABLES = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'];
const CA_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'];

/** All that decide how the outside is reached. Those of proxies are as often written in lower case. */
export const NETWORK_VARIABLES = [
  ...PROXY_VARIABLES.flatMap((name) => [name, name.toLowerCase()]),
  ...CA_VARIABLES,
];

interface Route {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
  caFiles: string[];
}

/**
 * The way out of this machine: through the proxy, and with the extra certificate authorities, that the variables
 * name at the time. Node 20 knows no proxies, and reads authorities only as it starts, which is before `.env` is read.
 */
export class Outbound {
  readonly #dispatchers = new Map<string, Promise<Dispatcher>>();

  /** Relative paths of certificates resolve from `dir`. */
  constructor(
    private readonly environment: () => Variables,
    private readonly dir: string,
  ) {}

  /** @internal Gives nothing where Node's own client will do, so that most servers never load the library. */
  dispatcherFor(url: URL): Promise<Dispatcher> | undefined {
    const isSecure = url.protocol === 'https:';
    if (isLoopbackHost(url.hostname) && !isSecure) return undefined;

    const route = this.#routeTo(url);
    if (!(isSecure ? route.httpsProxy || route.caFiles.length > 0 : route.httpProxy)) return undefined;

    const key = JSON.stringify(route);
    let dispatcher = this.#dispatchers.get(key);
    if (!dispatcher) {
      dispatcher = dispatcherOf(route);
      this.#dispatchers.set(key, dispatcher);
      dispatcher.catch(() => this.#dispatchers.delete(key));
    }
    return dispatcher;
  }

  /** The proxy that stands before a URL, for a caller that makes its own connections. */
  proxyFor(url: URL): URL | undefined {
    const { httpProxy, httpsProxy, noProxy } = this.#routeTo(url);
    const proxy = url.protocol === 'https:' ? httpsProxy : httpProxy;
    return proxy && !isExempt(url, noProxy) ? new URL(addressOf(proxy)) : undefined;
  }

  /** What such a caller needs to trust the extra authorities. */
  tlsOptionsFor(url: URL): Promise<{ secureContext?: SecureContext }> {
    return tlsOptionsOf(this.#routeTo(url).caFiles);
  }

  /** The global `fetch` by that way, which can be handed to a library as it is. */
  readonly fetch: typeof fetch = async (input, init) => {
    const dispatcher = await this.dispatcherFor(new URL(input instanceof Request ? input.url : input));
    // Node's `fetch` is another copy of the same library, with types of its own.
    return fetch(input, { ...init, dispatcher } as RequestInit);
  };

  async stop(): Promise<void> {
    await Promise.allSettled([...this.#dispatchers.values()].map(async (each) => (await each).destroy()));
    this.#dispatchers.clear();
  }

  #routeTo({ hostname }: URL): Route {
    const env = this.environment();
    const read = (name: string): string =>
      isLoopbackHost(hostname) ? '' : ((env[name.toLowerCase()]?.trim() || env[name]?.trim()) ?? '');

    return {
      httpProxy: read('HTTP_PROXY'),
      httpsProxy: read('HTTPS_PROXY') || read('HTTP_PROXY'),
      noProxy: read('NO_PROXY'),
      caFiles: CA_VARIABLES.flatMap((name) => env[name]?.trim() || []).map((file) => resolve(this.dir, file)),
    };
  }
}

/** An entry of `NO_PROXY` covers a name and all beneath it, at one port if it gives one. */
function isExempt({ hostname, port, protocol }: URL, noProxy: string): boolean {
  const withPort = `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
  const endings = noProxy.toLowerCase().match(/[^\s,]+/g) ?? [];

  return endings.some((entry) => {
    const ending = `.${entry.replace(/^\*?\./, '')}`;
    return entry === '*' || `.${hostname}`.endsWith(ending) || `.${withPort}`.endsWith(ending);
  });
}

async function dispatcherOf({ httpProxy, httpsProxy, noProxy, caFiles }: Route): Promise<Dispatcher> {
  const { EnvHttpProxyAgent } = await import('undici');

  const tls = await tlsOptionsOf(caFiles);

  return new EnvHttpProxyAgent({
    httpProxy: addressOf(httpProxy),
    httpsProxy: addressOf(httpsProxy),
    noProxy,
    // Most proxies allow a tunnel to port 443 alone.
    proxyTunnel: false,
    connect: tls,
    requestTls: tls,
    proxyTls: tls,
  });
}

async function tlsOptionsOf(caFiles: string[]): Promise<{ secureContext?: SecureContext }> {
  if (caFiles.length === 0) return {};

  const { createSecureContext, rootCertificates } = await import('node:tls');
  const extra = await Promise.all(caFiles.map(readAuthorities));
  return { secureContext: createSecureContext({ ca: [...rootCertificates, ...extra] }) };
}

function addressOf(proxy: string): string {
  const address = proxy === '' || proxy.includes('://') ? proxy : `http://${proxy}`;
  if (address === '' || (/^https?:/i.test(address) && URL.canParse(address))) return address;

  const message =
    'HTTPS_PROXY or HTTP_PROXY is not an http:// or https:// address. Write it like http://proxy:3128.';
  throw new Fault('invalid', 'invalid_option', message);
}

async function readAuthorities(file: string): Promise<string> {
  try {
    return await readFile(file, 'utf8');
  } catch (error) {
    const message = `The certificates in ${file} cannot be read (${codeOf(error)}). Correct ${CA_VARIABLES.join(' or ')}.`;
    throw new Fault('invalid', 'invalid_option', message);
  }
}
