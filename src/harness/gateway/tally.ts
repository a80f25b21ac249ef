import { createParser } from 'eventsource-parser';
import { z } from 'zod';
import type { Usage } from '../contract.ts';
import { usageOfCutOff } from '../cut-off.ts';
import { parseMessage } from '../harness-process.ts';
import { statedCost } from '../stated-cost.ts';

/** A request, and an answer that is not streamed, are kept whole up to this size. */
const MAX_BODY_SIZE = 32 * 2 ** 20;
const MAX_PIECE_CHARS = 2 ** 16;

/** A picture or a signature, whose length says nothing of its tokens. */
const BASE64 = /(?<![\w+/-])[\w+/-]{200}[\w+/-]*/g;
/** Where each of the APIs streams a piece of text, of thinking or of a tool's input. */
const PIECE =
  /"(?:text|delta|content|thinking|reasoning\w*|partial_json|arguments)": ?"([^"\\]*(?:\\.[^"\\]*)*)/;

const Fields = z.record(z.string(), z.unknown()).optional().catch(undefined);
const Name = z.string().max(200).optional().catch(undefined);
const Part = z.object({ model: Name, usage: Fields }).optional().catch(undefined);

/** Anthropic's Messages, OpenAI's Responses and Chat Completions, and Gemini each tell it in one of these places. */
const Report = z.object({
  model: Name,
  usage: Fields,
  message: Part,
  response: Part,
  modelVersion: Name,
  usageMetadata: Fields,
});

/** What a provider's answer has said so far of its model and its usage. */
export class Tally {
  model: string | undefined;

  /** By the provider's own names, however deep they lie. Every count in a stream is a running total. */
  readonly #counts = new Map<string, number>();
  readonly #events = createParser({ onEvent: ({ data }) => this.#take(data) });
  #whole = '';
  #costUsd: number | null = null;
  readonly #request: Buffer[] = [];
  #receivedChars = 0;
  /** Whether all of the request has gone out. */
  isSent = false;
  /** Until the answer has ended, its call counts as cut off. */
  isWhole = false;

  /** Passes the request on, and keeps its bytes, which are read only if the call is cut off. */
  async *sending(request: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let size = 0;
    for await (const chunk of request) {
      yield chunk;
      if (size < MAX_BODY_SIZE) this.#request.push(chunk);
      size += chunk.length;
    }
    this.isSent = true;
  }

  read(text: string, isStream: boolean): void {
    if (isStream) this.#events.feed(text);
    else if (this.#whole.length < MAX_BODY_SIZE) this.#whole += text;
  }

  /** Ends the reading. */
  total(): Usage {
    this.#events.feed('\n\n');
    this.#take(this.#whole);

    const sum = (...names: string[]): number =>
      names.reduce((total, name) => total + (this.#counts.get(name) ?? 0), 0);

    // Anthropic alone leaves what is cached out of its input.
    const inputTokens =
      sum('prompt_tokens') ||
      sum('promptTokenCount', 'toolUsePromptTokenCount') ||
      sum('input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens');
    const cachedTokens =
      sum('cached_tokens') ||
      sum('cache_read_input_tokens', 'prompt_cache_hit_tokens', 'cachedContentTokenCount');
    // Several count reasoning only in the total.
    const outputTokens = Math.max(
      sum('completion_tokens') || sum('output_tokens', 'candidatesTokenCount', 'thoughtsTokenCount'),
      sum('total_tokens', 'totalTokenCount') - inputTokens,
    );

    const cacheWriteTokens = sum('cache_creation_input_tokens') || sum('cache_write_tokens');
    const usage = { inputTokens, cachedTokens, cacheWriteTokens, outputTokens, costUsd: this.#costUsd };
    if (this.isWhole) return usage;

    const sentChars = Buffer.concat(this.#request).toString().replace(BASE64, '').length;
    return usageOfCutOff(usage, { sentChars, receivedChars: this.#receivedChars });
  }

  #take(json: string): void {
    this.#receivedChars += PIECE.exec(json.slice(0, MAX_PIECE_CHARS))?.[1]?.length ?? 0;

    // Most events are a few words of text, and are not worth parsing.
    if (this.model !== undefined && !json.includes('"usage')) return;

    const report = Report.safeParse(parseMessage(json)).data;
    if (!report) return;

    const { model, usage } = report.message ?? report.response ?? report;
    this.model ??= model || report.modelVersion;
    this.#costUsd = statedCost(usage) ?? this.#costUsd;
    this.#count(usage ?? report.usageMetadata ?? {});
  }

  #count(fields: object): void {
    for (const [name, value] of Object.entries(fields)) {
      if (typeof value === 'number') this.#counts.set(name, Math.max(value, this.#counts.get(name) ?? 0));
      else if (value && name.endsWith('_details')) this.#count(value);
    }
  }
}
