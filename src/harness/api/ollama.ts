import type { Readable } from 'node:stream';
import * as z from 'zod';
import { messageOf } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { messagesAfter } from './after-step.ts';
import { functionOf } from './chat-completions.ts';
import { type Link, readJson, send } from './http.ts';
import {
  ApiError,
  type AskModel,
  type Message,
  type ModelCall,
  parseJson,
  type Step,
  type ToolCall,
} from './model.ts';

// Ollama's own API, since its Chat Completions has no way to set the window. Its routes lie beside `/v1`.

/** Room for the tools and some history. Ollama's own 4,096 has not, and memory grows with the window. */
const USUAL_WINDOW_TOKENS = 16_384;
const MAX_LINE_CHARS = 2 ** 23;
const MAX_CALLS = 128;

const shown = z.object({ model_info: z.record(z.string(), z.unknown()), parameters: z.string().optional() });
const running = z.object({ models: z.array(z.object({ name: z.string(), context_length: z.number() })) });

const call = z.object({
  id: z.string().optional(),
  function: z.object({ name: z.string(), arguments: z.unknown() }),
});
const chunkSchema = z.object({
  error: z.string().optional(),
  message: z
    .object({ content: z.string(), thinking: z.string().optional(), tool_calls: z.array(call).nullish() })
    .optional(),
  done: z.boolean().optional(),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().default(0),
  eval_count: z.number().default(0),
});

/** The most that the model can take, and what to give it unless the book says. Nothing if this is not Ollama. */
export async function ollamaWindows(
  link: Link,
  model: string,
  signal: AbortSignal,
): Promise<{ mostTokens: number | undefined; usualTokens: number } | undefined> {
  const { data } = shown.safeParse(await readJson(await send(link, '/../api/show', { model }, signal)));
  if (!data) return undefined;

  const most = data.model_info[`${data.model_info['general.architecture']}.context_length`];
  const ofModelfile = Number(/^num_ctx\s+(\d+)/m.exec(data.parameters ?? '')?.[1]);

  // Asking for another window than the one that it is loaded with would load it again.
  const loaded = await send(link, '/../api/ps', undefined, signal).then(readJson, () => undefined);
  const inUse = running
    .safeParse(loaded)
    .data?.models.find(({ name }) => [model, `${model}:latest`].includes(name));

  return {
    mostTokens: typeof most === 'number' ? most : undefined,
    usualTokens: ofModelfile || Math.max(inUse?.context_length ?? 0, USUAL_WINDOW_TOKENS),
  };
}

export const askOllama: AskModel = async (call, { emit, signal }) => {
  const { body } = await send(call, '/../api/chat', bodyOf(call), signal);
  emit({ type: 'model', name: call.model });

  const calls: ToolCall[] = [];
  let text = '';
  let thinking = '';
  let stopReason: string | undefined;

  for await (const line of linesOf(body)) {
    const json = parseJson(line);
    const { data: chunk } = chunkSchema.safeParse(json);
    if (!chunk) throw new ApiError(`sent something that is no answer of Ollama's: ${clip(line, 200)}`);
    if (chunk.error) throw new ApiError(line, { body: json });

    const { message } = chunk;
    if (message?.thinking) emit({ type: 'thinking', text: message.thinking });
    if (message?.content) emit({ type: 'text', text: message.content });
    thinking += message?.thinking ?? '';
    text += message?.content ?? '';

    for (const { id, function: named } of message?.tool_calls ?? []) {
      calls.push({
        id: id ?? `call_${calls.length}`,
        name: named.name,
        input: JSON.stringify(named.arguments ?? {}),
      });
    }
    if (calls.length > MAX_CALLS) throw new ApiError('sent tool calls without end');

    if (chunk.done) {
      stopReason = chunk.done_reason ?? 'stop';
      emit({
        type: 'usage',
        inputTokens: chunk.prompt_eval_count,
        outputTokens: chunk.eval_count,
        costUsd: null,
      });
    }
  }

  if (!stopReason) throw new ApiError('broke off before the end of its answer');
  return { text, calls, stopReason, verbatim: thinking || undefined };
};

function bodyOf(call: ModelCall): object {
  const { model, instructions, thinking, temperature, windowTokens, steps, tools } = call;
  const level = thinking === 'xhigh' || thinking === 'max' ? 'high' : thinking;

  return {
    model,
    messages: [
      ...(instructions ? [{ role: 'system', content: instructions }] : []),
      ...call.messages.map(said),
      ...steps.flatMap(messagesOf),
    ],
    tools: tools.length > 0 ? tools.map(functionOf) : undefined,
    format: call.format && (call.format.schema ?? 'json'),
    // Most of its models think or do not. gpt-oss has levels, and ignores a plain yes.
    think: level ? (model.includes('gpt-oss') ? level : true) : undefined,
    // Otherwise it drops the oldest messages in silence, and after enough steps the question itself.
    truncate: false,
    options: { num_ctx: windowTokens, temperature: temperature ?? undefined },
  };
}

function said({ role, text, images }: Message): object {
  return {
    role: role === 'agent' ? 'assistant' : role,
    content: text,
    images: images?.map(({ data }) => data),
  };
}

function messagesOf(step: Step): object[] {
  const { text, calls, verbatim } = step;

  return [
    {
      role: 'assistant',
      content: text,
      thinking: verbatim,
      tool_calls: calls.map(({ id, name, input }) => ({
        id,
        function: { name, arguments: parseJson(input) },
      })),
    },
    ...calls.map(({ id, name, result }) => ({
      role: 'tool',
      tool_name: name,
      tool_call_id: id,
      content: result.text,
      images: result.images?.map(({ data }) => data),
    })),
    ...messagesAfter(step, { hasImageResults: true }).map(said),
  ];
}

async function* linesOf(body: Readable): AsyncGenerator<string> {
  let rest = '';
  try {
    for await (const piece of body) {
      const lines = `${rest}${piece}`.split('\n');
      rest = lines.pop() ?? '';
      yield* lines.filter((line) => line.trim());
      if (rest.length > MAX_LINE_CHARS) throw new Error('a line never ends');
    }
  } catch (error) {
    throw new ApiError(`broke off before the end of its answer (${messageOf(error)})`);
  }
  if (rest.trim()) yield rest;
}
