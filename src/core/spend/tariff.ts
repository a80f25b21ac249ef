import { isLoopbackHost } from '../../base/address.ts';
import type { Price } from '../../book/definition.ts';
import type { Probe, Target } from '../../harness/contract.ts';
import { accountOf } from '../../harness/harnesses.ts';

/** How a target's calls are paid for, as far as can be known before the first. */
export interface Tariff {
  account: string;
  model: string | null;
  /** From `price=`. */
  price?: Price;
  /** Its dollars are estimates, and nobody is billed for them. */
  isSubscription: boolean;
  endpoint?: string;
}

/** No machine runs these itself, so on a local address they are behind a proxy, and paid for. */
const HOSTED_ONLY =
  /(?:^|[/.])(?:claude|sonnet$|opus$|haiku$|gpt-[3-9]|chatgpt|o\d\b|codex|gemini|grok|sonar|openrouter\/|deepseek-(?:chat|reasoner)$|qwen\d*-(?:max|plus|turbo)|\w+tral-[\w-]*latest$)/i;
/** As harnesses that speak to many providers name a local server's models. */
const LOCAL_PROVIDER = /^(?:ollama|lmstudio|llama\.cpp)\//i;

export function tariffOf(target: Target, probe: Probe): Tariff {
  return {
    account: accountOf(target),
    model: target.model.name,
    price: target.model.price,
    isSubscription: probe.usable && probe.billing === 'subscription',
    endpoint: probe.usable ? probe.endpoint : undefined,
  };
}

/** Whether the model runs on this machine. */
export function isLocal({ endpoint = '', model: asked }: Tariff, model = asked): boolean {
  const host = URL.canParse(endpoint) ? new URL(endpoint).hostname : '';
  const isHere = isLoopbackHost(host) || host === '0.0.0.0' || host === 'host.docker.internal';
  const isHosted = [asked, model].some((name) => HOSTED_ONLY.test(name ?? ''));
  return (isHere || LOCAL_PROVIDER.test(asked ?? '')) && !isHosted;
}
