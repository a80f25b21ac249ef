import { z } from 'zod';
import type { Environment } from '../../../process/environment.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { parseMessage } from '../../harness-process.ts';
import { HarnessError } from '../../warm-session.ts';

/** By OpenCode's id: the variable of the key, that of another address, and the usual address. */
const KNOWN: Record<string, { key: string; variable?: string; url: string }> = {
  opencode: { key: 'OPENCODE_API_KEY', url: 'https://opencode.ai' },
  anthropic: { key: 'ANTHROPIC_API_KEY', variable: 'ANTHROPIC_BASE_URL', url: 'https://api.anthropic.com' },
  openai: { key: 'OPENAI_API_KEY', variable: 'OPENAI_BASE_URL', url: 'https://api.openai.com' },
  openrouter: { key: 'OPENROUTER_API_KEY', url: 'https://openrouter.ai' },
  google: { key: 'GOOGLE_GENERATIVE_AI_API_KEY', url: 'https://generativelanguage.googleapis.com' },
};

const Options = z.looseObject({
  baseURL: z.string().optional(),
  apiKey: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
});
const Config = z.looseObject({
  provider: z.record(z.string(), z.looseObject({ options: Options.optional() })).default({}),
});

/**
 * Lends OpenCode each provider that it has a key or an address for. Its catalogue gives one provider several
 * addresses, so they are not set but redirected: `detours` has each beginning, with what replaces it.
 */
export function lendProviders(env: Environment, gateway: Gateway): { env: Environment; detours: string[][] } {
  const config = configOf(env);
  const covered: Record<string, string | undefined> = {};
  const detours: string[][] = [];

  for (const id of new Set([...Object.keys(KNOWN), ...Object.keys(config.provider)])) {
    const { key: keyVariable = '', variable = '', url: usual } = KNOWN[id] ?? {};
    const { headers, ...options } = config.provider[id]?.options ?? {};
    const url = options.baseURL || env[variable] || usual;
    const key = options.apiKey || env[keyVariable];
    // OpenCode itself reads a key that is named as a file.
    if (!url || !(key || options.baseURL) || key?.startsWith('{file:')) continue;

    const loan = gateway.lend(url, headers);
    const apiKey = key && loan.placeholderFor(key);
    if (env[keyVariable]) covered[keyVariable] = apiKey;

    if (url === usual) detours.push([`${url}/`, `${loan.url}/`]);
    else options.baseURL = loan.url;
    config.provider[id] = { ...config.provider[id], options: { ...options, apiKey } };
  }

  return { env: { ...covered, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) }, detours };
}

/** With its `{env:NAME}` filled in, since those hold the keys. */
function configOf(env: Environment): z.infer<typeof Config> {
  const fill = (_: string, name: string): string => JSON.stringify(env[name] ?? '').slice(1, -1);
  const text = env.OPENCODE_CONFIG_CONTENT?.replace(/\{env:(\w+)\}/g, fill) || '{}';

  const config = Config.safeParse(parseMessage(text)).data;
  if (config) return config;
  throw new HarnessError(
    'misconfigured',
    "OPENCODE_CONFIG_CONTENT is not OpenCode's settings in plain JSON. Remove any comments and trailing commas from it.",
  );
}
