import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { SECOND_MS } from '../../base/clock.ts';
import { paragraphs } from '../../base/text.ts';
import { describeExit } from '../../process/child.ts';
import { allowedEnvironment, type Environment } from '../../process/environment.ts';
import { findProgram } from '../../process/find-program.ts';
import { type Finished, runProgram } from '../../process/run-program.ts';
import type { Host } from '../contract.ts';
import { parseMessage } from '../harness-process.ts';
import { type SignIn, SignIns, variables } from '../sign-in.ts';
import { HarnessError } from '../warm-session.ts';

export const NOT_INSTALLED =
  'Claude Code is not installed: there is no "claude" on the PATH. Run "npm install -g @anthropic-ai/claude-code".';
export const SIGN_IN_REMEDY = 'Run "retinue connect claude-code", or put ANTHROPIC_API_KEY in .env.';
export const NOT_SIGNED_IN = `Claude Code is not signed in. ${SIGN_IN_REMEDY}`;

export const QUIET = { DISABLE_AUTOUPDATER: '1', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };

const ROUTING = /^ANTHROPIC_(BASE_URL|CUSTOM_HEADERS|MODEL|DEFAULT_\w+_MODEL)$/;
/** In order of preference. Each passes only its own secrets, or Claude Code would pick the one that bills. */
const KEYS = [
  { needs: /^CLAUDE_CODE_OAUTH_TOKEN$/, billing: 'subscription' },
  { needs: /^ANTHROPIC_(API_KEY|AUTH_TOKEN)$/, billing: 'tokens' },
] as const;

const Status = z.object({ loggedIn: z.boolean(), authMethod: z.string().optional() });

export function locate(host: Pick<Host, 'environment'>): string | undefined {
  return findProgram('claude', host.environment());
}

/** Where a login of Retinue's own is kept. Claude Code reads no settings from there. */
export function dedicatedLogin({ loginsDir }: Pick<Host, 'loginsDir'>): { dir: string; env: Environment } {
  const dir = join(loginsDir, 'claude-code');
  return { dir, env: { CLAUDE_SECURESTORAGE_CONFIG_DIR: dir } };
}

export function claudeSignIns(host: Host): SignIns<SignIn> {
  const routing = (): Environment => variables(host.environment(), ROUTING);

  /** Claude Code itself says whether it has a login: its files are never opened here. */
  async function login(source: SignIn['source'], env: Environment): Promise<SignIn | undefined> {
    const status = Status.safeParse(parseMessage((await ask(host, ['auth', 'status'], env)).stdout)).data;
    if (!status?.loggedIn) return undefined;

    const billing = status.authMethod === 'claude.ai' ? 'subscription' : 'tokens';
    return { source, billing, env: { ...routing(), ...env } };
  }

  return new SignIns(host, {
    dedicated() {
      const { dir, env } = dedicatedLogin(host);
      return existsSync(dir) ? login('dedicated', env) : undefined;
    },

    everyday: () => login('everyday', variables(host.environment(), /^CLAUDE_CONFIG_DIR$/)),

    key() {
      for (const { needs, billing } of KEYS) {
        const secrets = variables(host.environment(), needs);
        if (Object.keys(secrets).length > 0)
          return { source: 'key', billing, env: { ...routing(), ...secrets } };
      }
      return undefined;
    },
  });
}

export async function versionOf(host: Host): Promise<string | undefined> {
  const finished = await ask(host, ['--version'], {});
  if (finished.code === 0) return /\d+\.\d+\.\d+/.exec(finished.stdout)?.[0];

  const cause = `"claude --version" ${describeExit(finished)}. Install Claude Code again.`;
  throw new HarnessError('not-installed', paragraphs(cause, finished.stderr));
}

function ask(host: Host, args: string[], env: Environment): Promise<Finished> {
  const launch = {
    command: locate(host) ?? 'claude',
    args,
    cwd: '/',
    env: { ...allowedEnvironment(host.environment()), ...QUIET, ...env },
  };
  return runProgram(host.supervisor, launch, { timeoutMs: 30 * SECOND_MS });
}
