import { dirname } from 'node:path';
import { isLocalHost } from '../../base/address.ts';
import { withPackageHosts } from '../../process/network/hosts.ts';
import { cacheOf, commandEnvironment, commandPaths, isUnder } from '../command-sandbox.ts';
import type { Start } from '../native.ts';
import type { CodexSignIn } from './sign-in.ts';

const PROFILE = 'retinue';

/** A permission profile, under which Codex confines each command, and the variables that those get. */
export function sandboxOf({
  command,
  spec,
}: Start<CodexSignIn>): { config: object; env: object } | undefined {
  if (!spec.commandConfinement) return undefined;

  const { writable, readable, hidden } = commandPaths(spec, command);
  // Codex cannot hide what is out of sight already.
  const denied = hidden.filter((path) => isUnder(readable, path) && !isUnder(hidden, dirname(path)));
  const filesystem = {
    ':minimal': 'read',
    ...each(denied, 'deny'),
    ...each(readable, 'read'),
    ...each(writable, 'write'),
  };
  const hosts = withPackageHosts(spec.hosts).flatMap(domainOf);
  const network = { enabled: hosts.length > 0, domains: each(hosts, 'allow') };

  return {
    config: {
      default_permissions: PROFILE,
      permissions: { [PROFILE]: { filesystem, network } },
      // Without its proxy, Codex ignores the list of hosts and opens the whole network.
      'features.network_proxy': true,
    },
    env: { ...commandEnvironment(spec), TMPDIR: cacheOf(spec) },
  };
}

/** Codex knows no ports, so one port of this machine or its network would open them all. */
function domainOf(rule: string): string | [] {
  const host = rule.replace(/:\d+$/, '');
  if (isLocalHost(host)) return [];
  return host === 'any' ? '*' : host;
}

function each(keys: string[], value: string): Record<string, string> {
  return Object.fromEntries(keys.map((key) => [key, value]));
}
