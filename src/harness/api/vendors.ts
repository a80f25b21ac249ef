/** The first two are spoken here, and each of the others by its provider's package. */
export type Protocol =
  | 'chat-completions'
  | 'ollama'
  | 'responses'
  | 'anthropic'
  | 'openrouter'
  | 'gemini'
  | 'mistral'
  | 'deepseek';

/** By the word that begins their variables and, in lower case, the names of their models. */
export const VENDORS = {
  OPENAI: { protocol: 'responses', base: 'https://api.openai.com/v1', model: 'gpt-5.4' },
  ANTHROPIC: { protocol: 'anthropic', base: 'https://api.anthropic.com', model: 'claude-sonnet-5-6' },
  OPENROUTER: { protocol: 'openrouter', base: 'https://openrouter.ai/api/v1', model: 'openrouter/auto' },
  GEMINI: {
    protocol: 'gemini',
    base: 'https://generativelanguage.googleapis.com/v1beta',
    model: 'gemini-flash-latest',
  },
  MISTRAL: { protocol: 'mistral', base: 'https://api.mistral.ai/v1', model: 'mistral-medium-latest' },
  DEEPSEEK: { protocol: 'deepseek', base: 'https://api.deepseek.com', model: 'deepseek-v4-flash' },
} as const satisfies Record<string, { protocol: Protocol; base: string; model: string }>;

export type Vendor = keyof typeof VENDORS;

/** In the order in which their keys are tried, where no model is named and nothing of OpenAI's is set. */
export const PREFIXED: Vendor[] = ['ANTHROPIC', 'OPENROUTER', 'GEMINI', 'MISTRAL', 'DEEPSEEK'];

/** The vendor that a name such as `gemini/gemini-flash-latest` asks for. */
export function vendorOf(model: string | null): Vendor | undefined {
  return PREFIXED.find((vendor) => model?.startsWith(`${vendor.toLowerCase()}/`));
}
