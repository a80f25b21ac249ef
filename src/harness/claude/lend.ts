import { ruleFor } from '../../process/network/hosts.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { SignIn } from '../sign-in.ts';

/** Where a login is used and renewed. */
const VENDOR_HOSTS = ['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com', 'claude.ai'];
const KEYS = ['CLAUDE_CODE_OAUTH_TOKEN', 'ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'];

/** A key stays with the gateway. A login renews itself, so it stays with Claude Code, which may reach its vendor. */
export function lend(signIn: SignIn, gateway: Gateway): SignIn {
  const { ANTHROPIC_CUSTOM_HEADERS: lines = '', ...env } = signIn.env;

  if (!KEYS.some((name) => env[name])) {
    const ownHost = env.ANTHROPIC_BASE_URL ? [ruleFor(env.ANTHROPIC_BASE_URL)] : [];
    return { ...signIn, reach: { vendorHosts: [...VENDOR_HOSTS, ...ownHost] } };
  }

  const named = [...lines.matchAll(/^\s*([\w-]+)\s*:(.*)$/gm)];
  const covered = gateway.cover(env, {
    url: ['ANTHROPIC_BASE_URL', 'https://api.anthropic.com'],
    keys: KEYS,
    headers: Object.fromEntries(named.map(([, name, value]) => [name, value])),
  });
  return { ...signIn, env: { ...env, ...covered }, reach: { idleHosts: VENDOR_HOSTS } };
}
