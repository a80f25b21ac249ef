import { packagePath } from '../../base/package.ts';
import type { Environment } from '../environment.ts';
import { DOOR_URL } from './door.ts';

const LOOPBACK = 'localhost,127.0.0.1,::1';

/** Holds `proxied-fetch.ts`, as built. Every sandbox with a door can read it. */
export function preloadDir(): string {
  return packagePath('dist', 'inside');
}

/** Outside the sandbox, our tools and the gateway are on loopback, where the user's proxy cannot follow. */
export function withLoopbackDirect(env: Environment): Environment {
  if (!Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) return env;

  const hosts = [env.no_proxy || env.NO_PROXY, LOOPBACK].filter(Boolean).join(',');
  return hosts.startsWith('*,') ? env : { ...env, NO_PROXY: hosts, no_proxy: hosts };
}

/** The same variables, changed so that programs use the door. */
export function withDoorVariables(env: Environment): Environment {
  // A program's own test servers are on the sandbox's loopback, and so are the ports that `NETWORK` names.
  const proxies = { HTTP_PROXY: DOOR_URL, HTTPS_PROXY: DOOR_URL, NO_PROXY: LOOPBACK };
  const preload = `--require ${JSON.stringify(`${preloadDir()}/proxied-fetch.cjs`)}`;
  const { NODE_OPTIONS = '' } = env;

  return {
    // Each check for updates would be a request for an admin to answer.
    ...{ DO_NOT_TRACK: '1', npm_config_update_notifier: 'false', PIP_DISABLE_PIP_VERSION_CHECK: '1' },
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !/^(https?|all|no)_proxy$/i.test(name))),
    ...proxies,
    ...Object.fromEntries(Object.entries(proxies).map(([name, value]) => [name.toLowerCase(), value])),
    NODE_USE_ENV_PROXY: '1',
    NODE_OPTIONS: `${preload} ${NODE_OPTIONS}`.trim(),
  };
}
