import type { PriceOptions } from '@pydantic/genai-prices';
import type { Price } from '../../book/definition.ts';
import type { Usage } from '../../harness/contract.ts';
import { isLocal, type Tariff } from './tariff.ts';

export interface Cost {
  /** `null` if the call's size is unknown too. */
  costUsd: number | null;
  pricedBy: 'book' | 'provider' | 'local' | 'list' | 'guess' | null;
}

/** For a paid model that no list knows. Few cost as much, so a ceiling is reached early rather than late. */
const GUESSED_PRICE: Price = { input: 15, output: 75, cached: 1.5 };

/** Default models that are newer than the list, each with a listed one that Claude Code prices the same. */
const PRICED_AS: Partial<Record<string, string>> = {
  'claude-sonnet-5-6': 'claude-sonnet-5-5',
  'claude-opus-5-6': 'claude-opus-5-5',
};

/** Prices the calls of one attempt, which it must be given in order. */
export class Pricer {
  #spentUsd = 0;

  constructor(private readonly tariff: Tariff) {}

  async price(usage: Usage, model: string | null, at: number): Promise<Cost> {
    const cost = await this.#costOf(usage, model, at);
    this.#spentUsd += cost.costUsd ?? 0;
    return cost;
  }

  async #costOf(usage: Usage, model: string | null, at: number): Promise<Cost> {
    const { tariff } = this;
    if (tariff.price) return { costUsd: costAt(tariff.price, usage), pricedBy: 'book' };

    const { costUsd: stated, isCostOfAll } = usage;
    if (stated && stated > 0 && !isCostOfAll) return { costUsd: stated, pricedBy: 'provider' };
    // A harness that works out its own total does so even for a model that costs nothing.
    if (isLocal(tariff, model)) return { costUsd: 0, pricedBy: 'local' };
    if (stated && stated > 0) return { costUsd: stated - this.#spentUsd, pricedBy: 'provider' };
    if (usage.inputTokens + usage.outputTokens === 0) return { costUsd: null, pricedBy: null };

    // A stated zero is often a router's fee on someone else's bill, or a price that its sender does not know.
    for (const name of new Set([model, tariff.model])) {
      // A call that the list fails to price must still be booked.
      const listed = name && (await listedCost(usage, name, tariff.endpoint, at).catch(() => undefined));
      if (typeof listed === 'number') return { costUsd: listed, pricedBy: 'list' };
    }
    if (stated === 0 && !isCostOfAll) return { costUsd: 0, pricedBy: 'provider' };
    return { costUsd: costAt(GUESSED_PRICE, usage), pricedBy: 'guess' };
  }
}

function costAt({ input, output, cached = input }: Price, usage: Usage): number {
  const { inputTokens, cachedTokens = 0, outputTokens } = usage;
  return ((inputTokens - cachedTokens) * input + cachedTokens * cached + outputTokens * output) / 1e6;
}

/** The list is the one that this release was built with. It is never fetched. */
async function listedCost(
  usage: Usage,
  model: string,
  endpoint: string | undefined,
  at: number,
): Promise<number | undefined> {
  if (model.endsWith(':free')) return 0;

  const { calcPrice } = await import('@pydantic/genai-prices');
  const tokens = {
    input_tokens: usage.inputTokens,
    cache_read_tokens: usage.cachedTokens ?? 0,
    cache_write_tokens: usage.cacheWriteTokens ?? 0,
    output_tokens: usage.outputTokens,
  };

  const [vendor, ...rest] = model.split('/');
  const bare = rest.join('/') || model;
  // Who sells a model says more of its price than its name does.
  const readings: [string, PriceOptions][] = [
    [model, { providerApiUrl: endpoint }],
    [bare, { providerId: vendor }],
    [model, { providerId: 'openrouter' }],
    [PRICED_AS[bare.replace(/-\d{8}$|\[1m\]$/, '')] ?? bare, {}],
  ];
  for (const [name, seller] of readings) {
    const found = calcPrice(tokens, name, { ...seller, timestamp: new Date(at) });
    if (found) return found.total_price;
  }
  return undefined;
}

/** Whole numbers that add up, whatever a provider has sent. */
export function sound(usage: Usage): Usage {
  const whole = (tokens = 0, most = 1e12): number => Math.min(Math.max(Math.round(tokens) || 0, 0), most);
  const inputTokens = whole(usage.inputTokens);
  const cachedTokens = whole(usage.cachedTokens, inputTokens);

  return {
    inputTokens,
    cachedTokens,
    cacheWriteTokens: whole(usage.cacheWriteTokens, inputTokens - cachedTokens),
    outputTokens: whole(usage.outputTokens),
    costUsd: Number.isFinite(usage.costUsd) ? usage.costUsd : null,
    isCostOfAll: usage.isCostOfAll,
  };
}
