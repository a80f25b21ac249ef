import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { parseMessage } from '../../harness-process.ts';
import type { Preparation, Setting } from '../profile.ts';
import { homeOf } from '../sign-in.ts';

/** Where Cline itself would go for its common providers. */
const USUAL_URLS: Partial<Record<string, string>> = {
  cline: 'https://api.cline.bot/api/v1',
  anthropic: 'https://api.anthropic.com/v1',
  'openai-native': 'https://api.openai.com/v1',
  'openai-compatible': 'https://api.openai.com/v1',
  openrouter: 'https://openrouter.ai/api/v1',
  gemini: 'https://generativelanguage.googleapis.com/v1beta',
  deepseek: 'https://api.deepseek.com/v1',
  mistral: 'https://api.mistral.ai/v1',
  xai: 'https://api.x.ai/v1',
  groq: 'https://api.groq.com/openai/v1',
  together: 'https://api.together.xyz/v1',
  fireworks: 'https://api.fireworks.ai/inference/v1',
  cerebras: 'https://api.cerebras.ai/v1',
  moonshot: 'https://api.moonshot.ai/v1',
  zai: 'https://api.z.ai/api/paas/v4',
  'vercel-ai-gateway': 'https://ai-gateway.vercel.sh/v1',
};

/** What `cline auth` saved of a provider, less its secrets. */
const Settings = z.object({
  baseUrl: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  model: z.string().optional(),
  contextWindow: z.number().optional(),
  maxTokens: z.number().optional(),
});
const Saved = z.object({ providers: z.record(z.string(), z.object({ settings: Settings })) });

export const PROVIDERS_FILE = '.cline/data/settings/providers.json';

/** Cline takes a provider's address from a file alone, so it is given one that leads to the gateway. */
export function lendProvider({ env, spec, runDir, gateway }: Setting): Omit<Preparation, 'args'> {
  const { CLINE_API_KEY: key, CLINE_PROVIDER: provider = 'cline' } = env;
  if (!key) return { env: {}, files: {} };

  const path = join(homeOf(spec.env), PROVIDERS_FILE);
  const saved = existsSync(path) ? Saved.safeParse(parseMessage(readFileSync(path, 'utf8'))).data : undefined;
  const { headers, baseUrl = USUAL_URLS[provider], ...rest } = saved?.providers[provider]?.settings ?? {};
  if (!baseUrl) return { env: {}, files: {} };

  const loan = gateway.lend(baseUrl, headers);
  const apiKey = loan.placeholderFor(key);
  const entry = {
    settings: { ...rest, provider, apiKey, baseUrl: loan.url },
    updatedAt: new Date(0).toISOString(),
    tokenSource: 'manual',
  };

  return {
    env: { CLINE_API_KEY: apiKey, CLINE_PROVIDER_SETTINGS_PATH: join(runDir, 'providers.json') },
    files: { 'providers.json': { version: 1, providers: { [provider]: entry } } },
  };
}
