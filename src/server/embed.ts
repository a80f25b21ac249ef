import type { ServerOptions } from './options.ts';

export interface StartOptions extends ServerOptions {
  /** The project folder. By default, the current one. */
  dir?: string;
  /** By default, those of this process. */
  env?: Record<string, string | undefined>;
}

export interface Server {
  url: string;
  /** An admin's API key, good while this server runs. */
  key: string;
  /** Makes a link that signs the admin in once. */
  signInLink(): Promise<string>;
  /** Running turns are queued again, unspent. */
  stop(): Promise<void>;
}

/** Runs a server inside this process, as `retinue start` would. */
export async function startServer({
  dir = '.',
  env = process.env,
  ...options
}: StartOptions = {}): Promise<Server> {
  const [{ resolveConfig }, { start }] = await Promise.all([import('./config.ts'), import('./start.ts')]);
  const { url, key, signInLink, stop } = await start(resolveConfig({ dir, options, env }));
  return { url, key, signInLink, stop };
}
