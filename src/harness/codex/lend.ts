import { ruleFor } from '../../process/network/hosts.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { CodexSignIn } from './sign-in.ts';

/** Where a login is used and renewed. */
const VENDOR_HOSTS = ['chatgpt.com', '*.chatgpt.com', 'auth.openai.com', 'api.openai.com'];

/** The providers that Codex knows by itself, and that need no key. */
const LOCAL_PROVIDERS: Partial<Record<string, string>> = {
  ollama: 'localhost:11434',
  lmstudio: 'localhost:1234',
};

/** A key stays with the gateway. A login renews itself, so it stays with Codex, which may reach its vendor. */
export function lend(signIn: CodexSignIn, gateway: Gateway): CodexSignIn {
  const { routing, loginFile } = signIn;
  const name = routing.model_provider ?? 'openai';
  const { base_url, http_headers, experimental_bearer_token, ...provider } =
    routing.model_providers?.[name] ?? {};

  if (loginFile || !base_url) {
    const urls = [base_url, routing.openai_base_url, routing.chatgpt_base_url];
    const usual = loginFile ? VENDOR_HOSTS : (LOCAL_PROVIDERS[name] ?? []);
    return {
      ...signIn,
      reach: { vendorHosts: urls.flatMap((url) => (url ? ruleFor(url) : [])).concat(usual) },
    };
  }

  const loan = gateway.lend(base_url, http_headers);
  const placeholders = Object.entries(signIn.env).map(([variable, key = '']) => [
    variable,
    loan.placeholderFor(key),
  ]);
  const lent = {
    ...provider,
    base_url: loan.url,
    experimental_bearer_token: experimental_bearer_token && loan.placeholderFor(experimental_bearer_token),
    supports_websockets: false,
  };

  return {
    ...signIn,
    env: Object.fromEntries(placeholders),
    // The user's other providers may have keys of their own.
    routing: { ...routing, model_providers: { [name]: lent } },
    reach: { idleHosts: VENDOR_HOSTS },
  };
}
