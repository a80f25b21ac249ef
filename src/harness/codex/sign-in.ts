import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { systemClock, timeLimit } from '../../base/clock.ts';
import { allowedEnvironment } from '../../process/environment.ts';
import type { Host } from '../contract.ts';
import { locate, PROBE_TIMEOUT_MS, type Vendor } from '../native.ts';
import { Rpc } from '../rpc.ts';
import type { SignIn, SignInSources } from '../sign-in.ts';
import { appServerArgs, greet, LOGIN_FILE, prepareHome } from './app-server.ts';
import { lend } from './lend.ts';
import { AuthStatus, ConfigRead, type Routing } from './protocol.ts';

export const CODEX: Vendor = {
  title: 'Codex',
  program: 'codex',
  npmPackage: '@openai/codex',
  signInRemedy: 'Run "retinue connect openai-codex", or put OPENAI_API_KEY in .env.',
  commandSandbox: { since: '0.177.3', needs: [] },
};

export interface CodexSignIn extends SignIn {
  loginFile?: string;
  /** Which model, and where it is. Nothing else of the user's configuration applies to an agent. */
  routing: Routing;
}

export function dedicatedLoginDir(loginsDir: string): string {
  return join(loginsDir, 'openai-codex');
}

export function signInSources(host: Host): SignInSources<CodexSignIn> {
  async function dedicated(): Promise<CodexSignIn | undefined> {
    const loginDir = dedicatedLoginDir(host.loginsDir);
    const loginFile = join(loginDir, LOGIN_FILE);
    if (!existsSync(loginFile)) return undefined;

    // Confined agents can write the login's folder, so it is never taken for configuration.
    const home = `${loginDir}.home`;
    prepareHome(home, loginFile);
    const found = await inspect(host, home);
    return found && { ...found, confinable: true, loginDir, loginFile };
  }

  async function everyday(): Promise<CodexSignIn | undefined> {
    const { CODEX_HOME, HOME, USERPROFILE } = host.environment();
    const home = resolve(CODEX_HOME || join(HOME ?? USERPROFILE ?? '/', '.codex'));
    return existsSync(home) ? inspect(host, home) : undefined;
  }

  function key(): CodexSignIn | undefined {
    const { CODEX_API_KEY, OPENAI_API_KEY, OPENAI_BASE_URL } = host.environment();
    const secret = CODEX_API_KEY || OPENAI_API_KEY;
    if (!secret) return undefined;

    const provider = {
      name: 'API key',
      base_url: OPENAI_BASE_URL || 'https://api.openai.com/v1',
      wire_api: 'responses',
      env_key: 'CODEX_API_KEY',
      // Enough to ride out a blip. Longer waits are the queue's.
      request_max_retries: 2,
      stream_max_retries: 2,
    };
    const routing = { model_provider: 'retinue', model_providers: { retinue: provider } };
    return {
      billing: 'tokens',
      confinable: true,
      env: { CODEX_API_KEY: secret },
      routing,
      endpoint: provider.base_url,
    };
  }

  return { logins: [dedicated, everyday], key, lend };
}

/** Asks Codex what it would sign in with in that home. */
async function inspect(host: Host, home: string): Promise<CodexSignIn | undefined> {
  const { authMethod, requiresOpenaiAuth, routing } = await read(host, home);

  if (requiresOpenaiAuth === false) {
    const { env_key: variable, base_url } = routing.model_providers?.[routing.model_provider ?? ''] ?? {};
    const endpoint = typeof base_url === 'string' ? base_url : undefined;
    if (!variable) return { billing: 'unknown', confinable: true, env: {}, routing, endpoint };

    const secret = host.environment()[variable];
    return secret
      ? { billing: 'tokens', confinable: true, env: { [variable]: secret }, routing, endpoint }
      : undefined;
  }

  // A login in the system's keyring belongs to its own home, and cannot be linked from another.
  const loginFile = join(home, LOGIN_FILE);
  if (!authMethod || !existsSync(loginFile)) return undefined;

  const billing = /key/i.test(authMethod) ? 'tokens' : 'subscription';
  return { billing, confinable: false, env: {}, loginFile, routing };
}

async function read(host: Host, home: string): Promise<AuthStatus & { routing: Routing }> {
  const env = { ...allowedEnvironment(host.environment()), CODEX_HOME: home };
  const launch = { command: locate(host, CODEX), args: appServerArgs(), cwd: '/', env };
  const rpc = new Rpc(host, CODEX.title, launch, { onNotification() {}, onRequest: () => undefined });
  const cancelLimit = timeLimit(systemClock, PROBE_TIMEOUT_MS, () => void rpc.process.close());

  try {
    await greet(rpc);
    // Unlike `account/read`, this needs no network, so an outage is not taken for a missing login.
    const [account, config] = await Promise.all([
      rpc.call('getAuthStatus', { includeToken: false, refreshToken: false }),
      rpc.call('config/read', {}),
    ]);
    return { ...AuthStatus.parse(account), routing: ConfigRead.parse(withoutNulls(config)).config };
  } finally {
    cancelLimit();
    await rpc.process.close();
  }
}

/** Codex reports an unset setting as null, and does not take one back. */
function withoutNulls(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value, (_key, field) => field ?? undefined));
}
