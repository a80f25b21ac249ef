import { expect, test } from 'vitest';
import { parseModel } from '../../../src/book/model-line.ts';
import { Pricer, sound } from '../../../src/core/spend/prices.ts';
import type { Tariff } from '../../../src/core/spend/tariff.ts';
import type { Usage } from '../../../src/harness/contract.ts';
import { statedCost } from '../../../src/harness/stated-cost.ts';
import { helperWith } from '../../features/plans/rig.ts';
import { testServer } from '../../support/server.ts';

const NOW = Date.parse('2026-06-01');
const USAGE = { inputTokens: 100_000, cachedTokens: 60_000, outputTokens: 10_000, costUsd: null };
const LOCAL = 'http://localhost:11434/v1';
const ROUTER = 'https://openrouter.ai/api/v1';
const ELSEWHERE = 'https://models.example.com/v1';

function pricerOf(line: string, endpoint?: string) {
  const { name, price } = parseModel(line);
  const tariff: Tariff = { account: 'api', model: name, price, endpoint, isSubscription: false };
  const pricer = new Pricer(tariff);
  return (usage: Partial<Usage> = {}) => pricer.price(sound({ ...USAGE, ...usage }), name, NOW);
}

// gpt-5 costs $1.25 in, $0.125 cached and $10 out. claude-sonnet-4-5: $3, $0.30, $15, and $3.75 to write its cache.
test.each([
  ['gpt-5', 'https://api.openai.com/v1', {}, 0.1575, 'list'],
  ['gpt-5-2025-08-07', undefined, {}, 0.1575, 'list'],
  ['gpt-5', ELSEWHERE, {}, 0.1575, 'list'],
  ['gpt-5', LOCAL, {}, 0.1575, 'list'],
  ['anthropic/claude-sonnet-4-5', 'https://api.anthropic.com', {}, 0.288, 'list'],
  ['claude-sonnet-5-6', 'https://api.anthropic.com', { cachedTokens: 0 }, 0.3, 'list'],
  ['claude-sonnet-4-5', undefined, { cacheWriteTokens: 40_000 }, 0.318, 'list'],
  ['anthropic/claude-sonnet-4.5', ROUTER, { costUsd: 0 }, 0.288, 'list'],
  ['anthropic/claude-sonnet-4.5', ROUTER, { costUsd: 0.5 }, 0.5, 'provider'],
  ['openai/gpt-5:free', ROUTER, { costUsd: 0 }, 0, 'list'],
  ['gpt-5 price=2/20', ROUTER, { costUsd: 0.5 }, 0.4, 'book'],
  ['gpt-5 price=$2 / $20 / 0.5', undefined, {}, 0.31, 'book'],
  ['gpt-5 price=0', undefined, { costUsd: 0.5 }, 0, 'book'],
  ['brand-new', ELSEWHERE, {}, 1.44, 'guess'],
  ['brand-new', ELSEWHERE, { costUsd: -1 }, 1.44, 'guess'],
  ['brand-new', ELSEWHERE, { costUsd: 0 }, 0, 'provider'],
  ['openrouter/brand-new', LOCAL, {}, 1.44, 'guess'],
  ['newtral-large-latest', LOCAL, {}, 1.44, 'guess'],
  ['mistral-large:latest', LOCAL, {}, 0, 'local'],
  ['claude-brand-new', LOCAL, {}, 1.44, 'guess'],
  ['deepseek-r1:8b', LOCAL, {}, 0, 'local'],
  ['gpt-oss-20b', 'http://[::1]:1234/v1', {}, 0, 'local'],
  ['ollama/qwen3', undefined, {}, 0, 'local'],
  ['qwen3', LOCAL, { costUsd: 0.2, isCostOfAll: true }, 0, 'local'],
  ['house-model', LOCAL, { costUsd: 0.2 }, 0.2, 'provider'],
])('%s at %s, with %j, costs $%d by the %s', async (line, endpoint, usage, costUsd, pricedBy) => {
  expect(await pricerOf(line, endpoint)(usage)).toEqual({ costUsd: expect.closeTo(costUsd, 8), pricedBy });
});

test.each([0, -5, Number.NaN])('a call of %d tokens has no known cost', async (tokens) => {
  const cost = await pricerOf('gpt-5')({ inputTokens: tokens, outputTokens: tokens });
  expect(cost).toEqual({ costUsd: null, pricedBy: null });
});

test("a harness's own total corrects the prices of its calls, and is not added to them", async () => {
  const price = pricerOf('brand-new');
  const total = { inputTokens: 0, outputTokens: 0, costUsd: 0.6, isCostOfAll: true };
  const costs = [await price(), await price(), await price(total)];
  expect(costs.map(({ costUsd }) => costUsd)).toEqual([1.44, 1.44, expect.closeTo(0.6 - 2.88)]);
});

test.each([
  [{ cost: 0.2, is_byok: false, cost_details: { upstream_inference_cost: 0.2 } }, 0.2],
  [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 5 } }, 5.25],
  [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: null } }, null],
  [{ cost: { total_cost: 1 } }, null],
  [undefined, null],
])('the usage %j states a whole cost of %j', (usage, cost) => {
  expect(statedCost(usage)).toBe(cost);
});

test.each(['3', '3/', '-1/2', '1,5/3', 'free', '1/2/3/4', '1e9/1'])('price=%s is refused', (price) => {
  expect(() => parseModel(`x price=${price}`)).toThrow('as in "price=3/15"');
});

test('a turn at the rate for unknown models is marked so, until its book gives a price', async () => {
  const { api, model, write } = await testServer({ files: helperWith('MODEL gemini-of-tomorrow') });
  const usageOfTurn = async () => (await api.ended(await api.send(await api.newChat(), 'Hi'))).usage;
  model.usage = { prompt_tokens: 10_000, completion_tokens: 2000 };

  expect(await usageOfTurn()).toMatchObject({ costUsd: 0.3, estimate: 'unknown-price' });

  await write(helperWith('MODEL gemini-of-tomorrow price=1/5'));
  expect(await usageOfTurn()).toEqual({ inputTokens: 10_000, outputTokens: 2000, costUsd: 0.02 });
});
