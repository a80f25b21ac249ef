import type { Readable } from 'node:stream';
import { createParser } from 'eventsource-parser';
import * as z from 'zod';
import { SECOND_MS } from '../../base/clock.ts';
import { clip } from '../../base/text.ts';
import type { TurnRequest } from '../contract.ts';
import { statedCost } from '../stated-cost.ts';
import { type Answer, readText } from './http.ts';
import { ApiError, outputTokensOf, parseJson, type Reply, type ToolCall } from './model.ts';

/** For one event, and for all the tool calls of one reply. The runner limits the text. */
const MAX_CHARS = 2 ** 23;
const MAX_CALLS = 128;

const words = z.string().nullish();
const amount = z.number().nullish();

const callPiece = z.object({
  index: amount,
  id: words,
  extra_content: z.unknown().optional(),
  function: z.object({ name: words, arguments: z.unknown().optional() }).nullish(),
});

/** Mistral's models give a list of parts in place of a text. */
const parts = z.array(
  z.object({
    text: words,
    thinking: z
      .array(z.object({ text: words }))
      .nullish()
      .catch(null),
  }),
);

const piece = z.object({
  content: z.union([z.string(), parts]).nullish(),
  refusal: words,
  reasoning: words,
  reasoning_content: words,
  tool_calls: z.array(callPiece).nullish(),
});

const chunkSchema = z.object({
  choices: z
    .array(z.object({ delta: piece.nullish(), message: piece.nullish(), finish_reason: words }))
    .nullish(),
  model: words,
  usage: z
    .object({
      prompt_tokens: amount,
      prompt_tokens_details: z.object({ cached_tokens: amount }).nullish().catch(null),
      prompt_cache_hit_tokens: amount,
      completion_tokens: amount,
      total_tokens: amount,
      cost: z.unknown().optional(),
      is_byok: z.unknown().optional(),
      cost_details: z.unknown().optional(),
    })
    .nullish(),
  error: z.unknown().optional(),
});

export async function readReply({ headers, body }: Answer, emit: TurnRequest['emit']): Promise<Reply> {
  const builder = new ReplyBuilder(emit);
  try {
    // Some servers answer all at once, whatever was asked.
    const isWhole = /^(application\/json|text\/html)/.test(headers['content-type'] ?? '');
    if (isWhole) builder.add(await readText(body, MAX_CHARS));
    else await readEvents(body, builder);

    return builder.reply();
  } finally {
    builder.reportUsage();
  }
}

function readEvents(response: Readable, builder: ReplyBuilder): Promise<void> {
  return new Promise((resolve, reject) => {
    let isDone = false;
    let lingering: NodeJS.Timeout | undefined;

    const parser = createParser({
      maxBufferSize: MAX_CHARS,
      onEvent({ data }) {
        if (isDone || data === '') return;
        if (data.trim() !== '[DONE]') return builder.add(data);

        isDone = true;
        // The end of the response frees the connection for the next call, but is not worth waiting for.
        lingering = setTimeout(() => response.destroy(), 5 * SECOND_MS).unref();
        resolve();
      },
      onError({ type }) {
        if (type === 'max-buffer-size-exceeded') throw new ApiError('sent an event that never ends');
      },
    });

    response.on('data', (text: string) => {
      try {
        parser.feed(text);
      } catch (error) {
        response.destroy();
        reject(error);
      }
    });
    response.on('close', () => {
      clearTimeout(lingering);
      if (isDone || builder.isFinished) resolve();
      else reject(new ApiError('broke off before the end of its answer'));
    });
  });
}

function textOf(pieces: { text?: string | null }[]): string {
  return pieces.map(({ text }) => text ?? '').join('');
}

class ReplyBuilder {
  readonly #calls: ToolCall[] = [];
  readonly #callAt = new Map<number, ToolCall>();
  #text = '';
  #reasoning: string | undefined;
  #model = '';
  #callChars = 0;
  #isRefused = false;
  #finishReason: string | null | undefined;
  #usage: z.infer<typeof chunkSchema>['usage'];

  constructor(private readonly emit: TurnRequest['emit']) {}

  get isFinished(): boolean {
    return Boolean(this.#finishReason);
  }

  add(data: string): void {
    const body = parseJson(data);
    const { data: chunk } = chunkSchema.safeParse(body);
    if (!chunk) throw new ApiError(`sent something that is no chat completion: ${clip(data.trim(), 200)}`);
    if (chunk.error) throw new ApiError(data, { body });

    if (chunk.model && chunk.model !== this.#model) this.emit({ type: 'model', name: chunk.model });
    this.#model = chunk.model || this.#model;

    // Some servers repeat a running total in every chunk.
    this.#usage = chunk.usage ?? this.#usage;

    const choice = chunk.choices?.[0];
    this.#finishReason ||= choice?.finish_reason;
    const part = choice?.delta ?? choice?.message;
    if (!part) return;

    const listed = Array.isArray(part.content) ? part.content : [{ text: part.content, thinking: null }];
    const text = textOf(listed);
    const thinking =
      part.reasoning_content || part.reasoning || textOf(listed.flatMap((each) => each.thinking ?? []));
    if (thinking) this.emit({ type: 'thinking', text: thinking });
    if (text) this.emit({ type: 'text', text });

    this.#text += text || part.refusal || '';
    if (typeof part.reasoning_content === 'string')
      this.#reasoning = (this.#reasoning ?? '') + part.reasoning_content;
    this.#isRefused ||= Boolean(part.refusal);
    for (const call of part.tool_calls ?? []) this.#addToCall(call);
  }

  reply(): Reply {
    const stopReason = this.#isRefused ? 'refusal' : this.#finishReason;
    return { text: this.#text, calls: this.#calls, stopReason, verbatim: this.#reasoning };
  }

  reportUsage(): void {
    if (!this.#usage) return;

    const { prompt_tokens, completion_tokens, total_tokens, prompt_tokens_details, prompt_cache_hit_tokens } =
      this.#usage;
    this.emit({
      type: 'usage',
      inputTokens: prompt_tokens ?? 0,
      cachedTokens: prompt_tokens_details?.cached_tokens ?? prompt_cache_hit_tokens ?? undefined,
      outputTokens: outputTokensOf(prompt_tokens ?? 0, completion_tokens ?? 0, total_tokens),
      costUsd: statedCost(this.#usage),
    });
  }

  #addToCall({ index, id, function: named, extra_content }: z.infer<typeof callPiece>): void {
    let call = this.#callAt.get(index ?? 0);
    // Some servers give every call the same index, or none, and tell them apart by id alone.
    if (!call || (id && named?.name && id !== call.id)) {
      call = { id: id || `call_${this.#calls.length}`, name: '', input: '' };
      this.#callAt.set(index ?? 0, call);
      this.#calls.push(call);
    }

    const given = named?.arguments ?? '';
    const input = typeof given === 'string' ? given : JSON.stringify(given);
    call.name ||= named?.name ?? '';
    call.input += input;
    call.signature ??= extra_content;
    if (input) this.emit({ type: 'tool-input', chars: input.length });

    this.#callChars += input.length;
    if (this.#callChars > MAX_CHARS || this.#calls.length > MAX_CALLS) {
      throw new ApiError('sent tool calls without end');
    }
  }
}
