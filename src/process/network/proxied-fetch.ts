// Loaded into every Node program in a sandbox. Before 22.21, Node's `fetch` cannot be told to use a proxy.
import type { Dispatcher } from 'undici';

const NEAR = /^\w+:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]/;

if (!process.allowedNodeEnvironmentFlags.has('--use-env-proxy') && globalThis.fetch) {
  const direct = globalThis.fetch;
  let proxy: Promise<Dispatcher> | undefined;

  globalThis.fetch = async (input, init) => {
    if (init?.dispatcher || NEAR.test(input instanceof Request ? input.url : String(input))) {
      return direct(input, init);
    }

    proxy ??= import('undici').then(({ EnvHttpProxyAgent }) => new EnvHttpProxyAgent({ proxyTunnel: false }));
    return direct(input, { ...init, dispatcher: (await proxy) as unknown as RequestInit['dispatcher'] });
  };
}
