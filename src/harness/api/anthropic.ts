import Anthropic from '@anthropic-ai/sdk';
import { messageOf } from '../../base/errors.ts';
import { endingOf } from '../ending.ts';
import { ApiError, type AskModel, type ModelCall, parseJson, type Reply, type Step } from './model.ts';

/** The API wants a limit. Every current model allows this one. */
const MAX_OUTPUT_TOKENS = 32_000;

export const askAnthropic: AskModel = async (call, { emit, signal }) => {
  // All is spelled out, or the library would look in this process's variables and the user's profiles.
  const client = new Anthropic({
    baseURL: call.endpoint.base.href.replace(/(\/v1)?\/*$/, ''),
    apiKey: call.endpoint.key,
    authToken: null,
    maxRetries: 0,
    openTelemetry: false,
    logLevel: 'off',
  });

  const stream = client.messages.stream(paramsOf(call), { signal });
  let usage: Anthropic.Usage | undefined;
  stream.on('streamEvent', ({ type }, message) => {
    if (type === 'message_start' && message.model) emit({ type: 'model', name: message.model });
    usage = message.usage;
  });
  stream.on('text', (text) => emit({ type: 'text', text }));
  stream.on('thinking', (text) => emit({ type: 'thinking', text }));

  try {
    return replyOf(await stream.finalMessage());
  } catch (error) {
    throw apiErrorOf(error);
  } finally {
    if (usage) {
      const cached = (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
      emit({
        type: 'usage',
        inputTokens: usage.input_tokens + cached,
        cachedTokens: usage.cache_read_input_tokens ?? undefined,
        outputTokens: usage.output_tokens,
        costUsd: null,
      });
    }
  }
};

function paramsOf(call: ModelCall): Anthropic.MessageStreamParams {
  const { model, instructions, history, prompt, steps, tools, temperature, thinking } = call;
  const earlier = history
    .filter(({ text }) => text.trim() !== '')
    .map(
      ({ role, text }): Anthropic.MessageParam => ({
        role: role === 'agent' ? 'assistant' : 'user',
        content: text,
      }),
    );

  return {
    model,
    max_tokens: MAX_OUTPUT_TOKENS,
    // One cache entry serves the agent's other turns, and the other the next step of this one.
    ...(instructions && {
      system: [{ type: 'text', text: instructions, cache_control: { type: 'ephemeral' } }],
    }),
    ...(steps.length > 0 && { cache_control: { type: 'ephemeral' } }),
    messages: [...earlier, { role: 'user', content: prompt }, ...steps.flatMap(messagesOf)],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, inputSchema }) => ({
        name,
        description,
        input_schema: { ...inputSchema, type: 'object' },
      })),
    }),
    ...(temperature !== null && { temperature }),
    ...(thinking && {
      thinking: { type: 'adaptive', display: 'summarized' },
      output_config: { effort: thinking },
    }),
  };
}

function messagesOf({ text, calls, verbatim }: Step): Anthropic.MessageParam[] {
  const rebuilt = (): Anthropic.ContentBlockParam[] => [
    ...(text.trim() ? [{ type: 'text' as const, text }] : []),
    ...calls.map(({ id, name, input }) => ({ type: 'tool_use' as const, id, name, input: parseJson(input) })),
  ];

  return [
    { role: 'assistant', content: Array.isArray(verbatim) ? verbatim : rebuilt() },
    {
      role: 'user',
      content: calls.map(({ id, result }) => ({
        type: 'tool_result',
        tool_use_id: id,
        content: result.text,
        is_error: result.isError,
      })),
    },
  ];
}

function replyOf({ content, stop_reason: reason }: Anthropic.Message): Reply {
  if (!reason) throw new Error('the stream ended early');

  // The library completes half-written input, which would pass for the whole of a file.
  const broken = endingOf(reason) === 'whole' ? undefined : content.at(-1);

  return {
    text: content.map((block) => (block.type === 'text' ? block.text : '')).join(''),
    calls: content
      .filter((block) => block.type === 'tool_use')
      .map((block) => ({
        id: block.id,
        name: block.name,
        input: block === broken ? '{' : JSON.stringify(block.input),
      })),
    stopReason: reason,
    verbatim: content,
  };
}

function apiErrorOf(error: unknown): ApiError {
  if (error instanceof Anthropic.APIConnectionError) {
    let cause: unknown = error;
    while (cause instanceof Error && cause.cause) cause = cause.cause;
    return new ApiError(`could not be reached (${messageOf(cause)})`);
  }
  if (!(error instanceof Anthropic.APIError)) {
    return new ApiError(`broke off before the end of its answer (${messageOf(error)})`);
  }

  const headers = Object.fromEntries(error.headers ?? []);
  return new ApiError(error.message, { status: error.status, headers, body: error.error });
}
