import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../process/environment.ts';
import type { Host } from '../contract.ts';
import { parseMessage } from '../harness-process.ts';
import { askProgram, type Vendor } from '../native.ts';
import { type SignIn, type SignInSources, variables } from '../sign-in.ts';
import { HarnessError } from '../warm-session.ts';
import { lend } from './lend.ts';

export const CLAUDE: Vendor = {
  title: 'Claude Code',
  program: 'claude',
  npmPackage: '@anthropic-ai/claude-code',
  signInRemedy: 'Run "retinue connect claude-code", or put ANTHROPIC_API_KEY in .env.',
  commandSandbox: { since: '2.1.358', needs: ['socat'] },
};

export const QUIET = { DISABLE_AUTOUPDATER: '1', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };

const ROUTING = /^ANTHROPIC_(BASE_URL|CUSTOM_HEADERS|MODEL|DEFAULT_\w+_MODEL)$/;
/** In order of preference. Only one is passed on, or Claude Code would pick the one that bills. */
const KEYS = [
  { names: /^CLAUDE_CODE_OAUTH_TOKEN$/, billing: 'subscription' },
  { names: /^ANTHROPIC_(API_KEY|AUTH_TOKEN)$/, billing: 'tokens' },
] as const;

const Status = z.object({ loggedIn: z.boolean(), authMethod: z.string().optional() });

/** A login of Retinue's own. Confined agents can write its folder, so the settings are kept apart from it. */
export function dedicatedLogin(loginsDir: string): { loginDir: string; env: Environment } {
  const loginDir = join(loginsDir, 'claude-code');
  return {
    loginDir,
    env: { CLAUDE_SECURESTORAGE_CONFIG_DIR: loginDir, CLAUDE_CONFIG_DIR: `${loginDir}.home` },
  };
}

export function signInSources(host: Host): SignInSources<SignIn> {
  const routing = (): Environment => variables(host.environment(), ROUTING);

  async function login({ env, loginDir }: Pick<SignIn, 'env' | 'loginDir'>): Promise<SignIn | undefined> {
    if (loginDir && !existsSync(loginDir)) return undefined;

    // A sign-in that rests on the user's settings would be gone in a session, which loads none.
    const args = ['--setting-sources=', 'auth', 'status'];
    const { stdout, code, cutOff } = await askProgram(host, CLAUDE, args, { ...QUIET, ...env });
    // To take this for "no login" would move a subscriber on to a key that bills.
    if (cutOff || code === null) {
      throw new HarnessError(
        'silence',
        'Claude Code did not say whether it is signed in. Try "claude auth status".',
      );
    }

    const status = Status.safeParse(parseMessage(stdout)).data;
    if (!status?.loggedIn) return undefined;

    const billing = status.authMethod === 'claude.ai' ? 'subscription' : 'tokens';
    return {
      billing,
      confinable: loginDir !== undefined,
      env: { ...routing(), ...env },
      loginDir,
      endpoint: routing().ANTHROPIC_BASE_URL,
    };
  }

  return {
    logins: [
      () => login(dedicatedLogin(host.loginsDir)),
      () => login({ env: variables(host.environment(), /^CLAUDE_CONFIG_DIR$/) }),
    ],

    lend,
    key() {
      for (const { names, billing } of KEYS) {
        const secrets = variables(host.environment(), names);
        if (Object.keys(secrets).length > 0) {
          return {
            billing,
            confinable: true,
            env: { ...routing(), ...secrets },
            endpoint: routing().ANTHROPIC_BASE_URL,
          };
        }
      }
      return undefined;
    },
  };
}
