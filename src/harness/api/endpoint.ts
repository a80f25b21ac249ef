import type { Environment } from '../../process/environment.ts';
import type { Failure } from '../contract.ts';

/** Where the calls of one model go. */
export interface Endpoint {
  protocol: 'chat-completions' | 'anthropic';
  base: URL;
  key: string | undefined;
  /** Begins the names of its variables, for messages that say what to correct. */
  vendor: 'OPENAI' | 'ANTHROPIC';
  /** `null` stands for the first that the server lists. */
  model: string | null;
  isCustom: boolean;
  reportsCost: boolean;
}

export const ANTHROPIC_PREFIX = 'anthropic/';

const VENDORS = {
  OPENAI: { protocol: 'chat-completions', base: 'https://api.openai.com/v1', model: 'gpt-5.4' },
  ANTHROPIC: { protocol: 'anthropic', base: 'https://api.anthropic.com', model: 'claude-sonnet-5-6' },
} as const;

export function endpointOf(env: Environment, named: string | null): Endpoint | Failure {
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  const model = named ?? read('OPENAI_MODEL') ?? null;
  const hasAnthropic = read('ANTHROPIC_API_KEY') !== undefined;
  const hasOpenAi = (read('OPENAI_API_KEY') ?? read('OPENAI_BASE_URL')) !== undefined;

  // OpenRouter's own names for Anthropic's models have the same prefix.
  const isRouted = !hasAnthropic && isOpenRouter(read('OPENAI_BASE_URL'));
  if (model?.startsWith(ANTHROPIC_PREFIX) && !isRouted) {
    if (hasAnthropic) return locate('ANTHROPIC', read, model.slice(ANTHROPIC_PREFIX.length) || null);
    return {
      kind: 'not-signed-in',
      message: `The model ${model} needs a key. Set ANTHROPIC_API_KEY in .env.`,
    };
  }

  if (hasOpenAi) return locate('OPENAI', read, model);
  if (hasAnthropic && named === null) return locate('ANTHROPIC', read, null);

  // Only this book is at fault, so the account is not held.
  if (hasAnthropic) {
    const message = `No model API is set up for ${model}. If it is one of Anthropic's, name it ${ANTHROPIC_PREFIX}${model}. Otherwise set OPENAI_API_KEY or OPENAI_BASE_URL in .env.`;
    return { kind: 'misconfigured', message };
  }

  const message =
    'No model API is set up. Set OPENAI_API_KEY or ANTHROPIC_API_KEY in .env, or OPENAI_BASE_URL for a local server such as Ollama.';
  return { kind: 'not-signed-in', message };
}

function locate(
  vendor: Endpoint['vendor'],
  read: (name: string) => string | undefined,
  model: string | null,
): Endpoint | Failure {
  const usual = VENDORS[vendor];
  const key = read(`${vendor}_API_KEY`);
  if (key && !/^[ -~]+$/.test(key)) {
    const message = `${vendor}_API_KEY holds a character that no key has. Copy the key again.`;
    return { kind: 'not-signed-in', message };
  }

  const address = read(`${vendor}_BASE_URL`) ?? usual.base;
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    const message = `${vendor}_BASE_URL is not an http:// or https:// address. Write it like ${usual.base}.`;
    return { kind: 'not-signed-in', message };
  }

  const base = new URL(address);
  const isCustom = base.origin !== new URL(usual.base).origin;
  if (!key && !isCustom) {
    return { kind: 'not-signed-in', message: `${base.host} needs a key. Set ${vendor}_API_KEY in .env.` };
  }

  const isListed = isCustom && vendor === 'OPENAI';
  return {
    protocol: usual.protocol,
    base,
    key,
    vendor,
    model: model ?? (isListed ? null : usual.model),
    isCustom,
    reportsCost: isOpenRouter(address),
  };
}

function isOpenRouter(address: string | undefined): boolean {
  return /^https:\/\/([\w-]+\.)?openrouter\.ai\//i.test(address ?? '');
}
