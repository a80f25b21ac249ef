import * as z from 'zod';
import { type Clock, HOUR_MS, SECOND_MS } from '../../base/clock.ts';
import { DEFAULT_CONTEXT_TOKENS } from '../contract.ts';
import type { Endpoint } from './endpoint.ts';
import { type Link, readJson, send } from './http.ts';
import { ApiError } from './model.ts';
import { ollamaWindows } from './ollama.ts';
import type { Protocol } from './vendors.ts';

const TRUSTED_MS = HOUR_MS;
const DOUBTED_MS = 5 * SECOND_MS;
const LOOK_UP_MS = 10 * SECOND_MS;

/** These have a list that may tell a window. The models of the others all have more than the default. */
const LISTING: Protocol[] = ['chat-completions', 'openrouter', 'mistral'];

const tokens = z.number().positive().optional().catch(undefined);

/** In the words of vLLM, OpenRouter, Groq, Mistral and llama.cpp. */
const listed = z.object({
  id: z.string(),
  max_model_len: tokens,
  context_length: tokens,
  context_window: tokens,
  max_context_length: tokens,
  meta: z.object({ n_ctx: tokens }).optional().catch(undefined),
});
const list = z.union([z.object({ data: z.array(listed) }).transform(({ data }) => data), z.array(listed)]);

/** How the error of an overflow gives the limit: OpenAI and vLLM, OpenAI's limit a minute, Anthropic, llama.cpp. */
const STATED_LIMIT =
  /maximum context length is (\d+)|\(TPM\): Limit (\d+)|> (\d+) maximum|available context size \((\d+) tokens\)/;

interface Facts {
  /** `undefined` if none was named and the server lists none. */
  model: string | undefined;
  protocol: Protocol;
  mostTokens?: number;
  usualTokens?: number;
}

export interface Description extends Pick<Facts, 'model' | 'protocol'> {
  windowTokens: number;
}

/** What servers have told of their models, shared by all sessions. */
export class Catalog {
  readonly #facts = new Map<string, { facts: Facts; until: number }>();
  readonly #statedLimits = new Map<string, { tokens: number; until: number }>();

  constructor(private readonly clock: Clock) {}

  /** A window over the default is used only if the book asks for it, since every turn pays for its history. */
  async describe(link: Link, askedTokens: number | null, signal: AbortSignal): Promise<Description> {
    const { model, protocol, mostTokens, usualTokens } = await this.#factsOf(link, signal);
    const stated = this.#statedLimits.get(keyOf(link.endpoint));
    const statedTokens = stated && stated.until > this.clock.now() ? stated.tokens : Infinity;

    const wanted = askedTokens ?? usualTokens ?? DEFAULT_CONTEXT_TOKENS;
    return { model, protocol, windowTokens: Math.min(wanted, mostTokens ?? Infinity, statedTokens) };
  }

  /** After a failure another server may answer at that address, or another model. */
  learnFrom(error: ApiError, endpoint: Endpoint): void {
    this.#facts.delete(keyOf(endpoint));

    const tokens = Number(STATED_LIMIT.exec(error.message)?.slice(1).find(Boolean));
    if (tokens > 0) this.#statedLimits.set(keyOf(endpoint), { tokens, until: this.clock.now() + TRUSTED_MS });
  }

  async #factsOf(link: Link, signal: AbortSignal): Promise<Facts> {
    const { model, protocol } = link.endpoint;
    if (model && !LISTING.includes(protocol)) return { model, protocol };

    const key = keyOf(link.endpoint);
    const known = this.#facts.get(key);
    if (known && known.until > this.clock.now()) return known.facts;

    const timeout = AbortSignal.timeout(LOOK_UP_MS);
    let facts: Facts = { model: model ?? undefined, protocol };
    let trustedMs = TRUSTED_MS;
    try {
      facts = await lookUp(link, AbortSignal.any([signal, timeout]));
    } catch (error) {
      // A server need not have a list to answer for a model that was named. One that is away is soon asked again.
      if (!model || signal.aborted) throw error;
      const hasNoList = error instanceof ApiError && (error.response.status ?? 500) < 500;
      if (!hasNoList && !timeout.aborted) trustedMs = DOUBTED_MS;
    }

    if (facts.model) this.#facts.set(key, { facts, until: this.clock.now() + trustedMs });
    return facts;
  }
}

function keyOf({ protocol, base, model }: Endpoint): string {
  return `${protocol} ${base.href} ${model}`;
}

async function lookUp(link: Link, signal: AbortSignal): Promise<Facts> {
  const { protocol, base } = link.endpoint;
  const models = list.safeParse(await readJson(await send(link, '/models', undefined, signal))).data ?? [];
  const model = link.endpoint.model ?? models.find(({ id }) => !/embed/i.test(id))?.id;

  // llama.cpp answers with its one model, whatever it is called.
  const entry = models.find(({ id }) => id === model) ?? (models.length === 1 ? models[0] : undefined);
  const mostTokens =
    entry?.max_model_len ??
    entry?.context_length ??
    entry?.context_window ??
    entry?.max_context_length ??
    entry?.meta?.n_ctx;

  // Every name on Ollama's list has a tag.
  const hasTags = models.length > 0 && models.every(({ id }) => id.includes(':'));
  if (model && !mostTokens && hasTags && protocol === 'chat-completions' && /\/v1\/*$/.test(base.pathname)) {
    const windows = await ollamaWindows(link, model, signal).catch((error) => {
      if (error instanceof ApiError && error.response.status) return undefined;
      throw error;
    });
    if (windows) return { model, protocol: 'ollama', ...windows };
  }
  return { model, protocol, mostTokens };
}
