import { lookup } from 'node:dns/promises';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { bareHost, isLocalHost, isPublicAddress } from '../../base/address.ts';
import type { Environment } from '../../process/environment.ts';
import { realPaths } from '../../process/mounts.ts';
import { withPackageHosts } from '../../process/network/hosts.ts';
import { commandEnvironment, commandPaths, isUnder } from '../command-sandbox.ts';
import type { Decision, TurnRequest } from '../contract.ts';
import type { Start } from '../native.ts';
import type { SignIn } from '../sign-in.ts';

/** The tool in whose name Claude Code asks about a host that is not on its list. */
export const NETWORK_REQUEST = 'SandboxNetworkAccess';

export interface OwnSandbox {
  settings: object;
  env: Environment;
  /** For when the process has ended. */
  cleanUp(): void;
}

/** Claude Code's sandbox for commands. It still puts each to us, and runs none outside. */
export function prepareSandbox({ command, spec, signIn }: Start<SignIn>): OwnSandbox | undefined {
  if (!spec.commandConfinement) return undefined;

  // Given none, or one with a long path, it has all agents share a folder with the user's own Claude Code.
  const temp = realpathSync(mkdtempSync('/tmp/rtn-'));
  const { writable, readable, hidden } = commandPaths(spec, command);

  // It shows all that is not denied. Other harnesses keep their instructions and tokens in the temporary folder.
  const personal = [spec.env.HOME, signIn.env.CLAUDE_CONFIG_DIR, '/tmp', tmpdir()];
  const denyRead = [...hidden, ...realPaths(personal.flatMap((dir) => (dir && dir !== '/' ? dir : [])))];
  const allowRead = [...readable.filter((path) => isUnder(denyRead, path)), ...writable, temp];

  return {
    settings: {
      enabled: true,
      failIfUnavailable: true,
      allowUnsandboxedCommands: false,
      autoAllowBashIfSandboxed: false,
      filesystem: { denyRead, allowRead, allowWrite: writable },
      // Its own "*" would open this machine's ports too, so `any` is decided host by host.
      network: { allowedDomains: withPackageHosts(spec.hosts).filter((host) => host !== 'any') },
      credentials: { envVars: Object.keys(signIn.env).map((name) => ({ name, mode: 'deny' })) },
    },
    env: { ...commandEnvironment(spec), TMPDIR: temp, CLAUDE_CODE_TMPDIR: temp },
    cleanUp: () => rmSync(temp, { recursive: true, force: true }),
  };
}

/** Claude Code does not say for which port it asks, so a host that is not public is never let through. */
export async function decideHost(
  host: string,
  hosts: string[],
  { approve }: Pick<TurnRequest, 'approve'>,
): Promise<Decision> {
  const found = isLocalHost(host) ? undefined : await lookup(bareHost(host), { all: true }).catch(() => []);
  if (!found?.every(({ address }) => isPublicAddress(address))) {
    return {
      allowed: false,
      reason: `${host} is no public host. The book must name it with its port, after NETWORK.`,
    };
  }

  if (found.length > 0 && hosts.includes('any')) return { allowed: true };
  return approve({ kind: 'network', tool: 'network', input: { host }, host });
}
