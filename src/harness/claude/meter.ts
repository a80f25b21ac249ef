import type { Usage } from '../contract.ts';
import type { ByModel, CallUsage } from './protocol.ts';

type Total = Record<(typeof TOKENS)[number] | 'costUsd', number>;

/**
 * Claude Code streams the tokens of the agent's own calls, and only at a turn's end gives running totals that have the
 * cost, and the calls of its subagents too. So each call is reported as it ends, and the rest with the result.
 */
export class Meter {
  /** What has been reported of the conversation so far. */
  #reported: Total = totalOf({}, 0);

  /** A resumed conversation's totals may include what earlier processes spent, which has been reported. */
  startFrom(byModel: ByModel, costUsd: number): void {
    this.#reported = totalOf(byModel, costUsd);
  }

  call(opening: CallUsage, ending: CallUsage): Usage {
    const tokens = (name: keyof CallUsage): number => ending[name] || opening[name] || 0;
    const cachedTokens = tokens('cache_read_input_tokens');
    const cacheWriteTokens = tokens('cache_creation_input_tokens');
    const inputTokens = tokens('input_tokens') + cacheWriteTokens + cachedTokens;
    const usage = { inputTokens, cachedTokens, outputTokens: tokens('output_tokens') };

    for (const name of TOKENS) this.#reported[name] += usage[name];
    return { ...usage, cacheWriteTokens, costUsd: null };
  }

  rest(byModel: ByModel, costUsd: number): Usage {
    const [before, now] = [this.#reported, totalOf(byModel, costUsd)];
    this.#reported = now;

    const rest = { ...now };
    for (const name of [...TOKENS, 'costUsd'] as const) rest[name] = Math.max(now[name] - before[name], 0);
    // It makes up a price for another vendor's model.
    const isPriced = Object.keys(byModel).every((model) => /claude/i.test(model));
    return isPriced ? { ...rest, isCostOfAll: true } : { ...rest, costUsd: null };
  }
}

const TOKENS = ['inputTokens', 'cachedTokens', 'outputTokens'] as const;

function totalOf(byModel: ByModel, costUsd: number): Total {
  const total = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, costUsd };
  for (const model of Object.values(byModel)) {
    total.inputTokens += model.inputTokens + model.cacheReadInputTokens + model.cacheCreationInputTokens;
    total.cachedTokens += model.cacheReadInputTokens;
    total.outputTokens += model.outputTokens;
  }
  return total;
}
