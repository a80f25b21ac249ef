import {
  APICallError,
  type LanguageModelV3FinishReason,
  type LanguageModelV3StreamPart,
  type LanguageModelV3Usage,
  type SharedV3Warning,
  UnsupportedFunctionalityError,
} from '@ai-sdk/provider';
import { messageOf } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import type { TurnRequest, Usage } from '../../contract.ts';
import { endingOf } from '../../ending.ts';
import { statedCost } from '../../stated-cost.ts';
import { ApiError, type ModelCall, outputTokensOf, parseJson, type Reply, type ToolCall } from '../model.ts';
import type { Part } from './prompt.ts';

const MAX_CALLS = 128;

/** For Responses, which has a word only for what went wrong. */
const UNSPOKEN_REASONS: Partial<Record<LanguageModelV3FinishReason['unified'], string>> = {
  stop: 'stop',
  'tool-calls': 'tool_calls',
  'content-filter': 'refusal',
};

export interface Counting {
  /** What a raw chunk says has been used so far, which is billed even if the answer never ends. */
  usageSoFar?(chunk: unknown): Usage | undefined;
}

export async function readStream(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  call: ModelCall,
  { usageSoFar }: Counting,
  emit: TurnRequest['emit'],
): Promise<Reply> {
  const parts = new Map<string, Part>();
  const calls: ToolCall[] = [];
  let usage: Usage | undefined;
  let stopReason: string | undefined;

  try {
    for await (const event of stream) {
      switch (event.type) {
        case 'stream-start':
          for (const message of event.warnings.flatMap((warning) => noticeOf(warning, call))) {
            emit({ type: 'warning', message });
          }
          break;
        case 'response-metadata':
          if (event.modelId) emit({ type: 'model', name: event.modelId });
          break;
        case 'text-start':
        case 'text-delta':
        case 'text-end':
        case 'reasoning-start':
        case 'reasoning-delta':
        case 'reasoning-end': {
          const type = event.type.startsWith('text') ? 'text' : 'reasoning';
          const text = 'delta' in event ? event.delta : '';
          const key = `${type} ${event.id}`;
          const part = parts.get(key);
          const providerOptions = event.providerMetadata ?? part?.providerOptions;
          parts.set(key, { type, text: (part && 'text' in part ? part.text : '') + text, providerOptions });
          if (text) emit({ type: type === 'text' ? 'text' : 'thinking', text });
          break;
        }
        case 'tool-input-delta':
          emit({ type: 'tool-input', chars: event.delta.length });
          break;
        case 'tool-call': {
          const { toolCallId, toolName, input, providerMetadata } = event;
          parts.set(`call ${calls.length}`, { type: 'tool-call', toolCallId, toolName, input });
          calls.push({ id: toolCallId, name: toolName, input, signature: providerMetadata });
          if (calls.length > MAX_CALLS) throw new ApiError('sent tool calls without end');
          break;
        }
        case 'raw':
          usage = usageSoFar?.(event.rawValue) ?? usage;
          break;
        case 'finish': {
          const { raw, unified } = event.finishReason;
          stopReason =
            raw ?? (call.endpoint.protocol === 'responses' ? UNSPOKEN_REASONS[unified] : undefined);
          usage = usageOf(event.usage) ?? usage;
          break;
        }
        case 'error':
          throw apiErrorOf(event.error);
      }
    }
  } finally {
    if (usage) emit({ type: 'usage', ...usage });
  }

  if (!stopReason) throw new ApiError('broke off before the end of its answer');

  // A package makes `{}` of arguments that were cut off before they began, which would pass for a whole call.
  const last = calls.at(-1);
  if (last?.input === '{}' && endingOf(stopReason) !== 'whole') last.input = '{';

  const verbatim = [...parts.values()];
  const text = verbatim.map((part) => (part.type === 'text' ? part.text : '')).join('');
  return { text, calls, stopReason, verbatim };
}

export function apiErrorOf(error: unknown): ApiError {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof ApiError) return cause;
  }

  // The package knows that the provider would refuse the request, and has not sent it.
  if (UnsupportedFunctionalityError.isInstance(error)) {
    return new ApiError(error.message, { status: 400, body: { message: error.message } });
  }

  // Both are errors that came within a stream. Those with a status of their own never reach a package.
  if (APICallError.isInstance(error) && (error.statusCode ?? 0) >= 400) {
    const text = error.responseBody ?? error.message;
    const body = parseJson(text);
    return new ApiError(text, {
      status: error.statusCode,
      body: { message: error.message, ...Object(body) },
    });
  }
  if (typeof error === 'object' && !(error instanceof Error)) {
    return new ApiError(JSON.stringify(error), { body: error });
  }
  return new ApiError(`broke off before the end of its answer (${clip(messageOf(error), 200)})`);
}

function usageOf({ inputTokens, outputTokens, raw }: LanguageModelV3Usage): Usage | undefined {
  if (inputTokens.total === undefined && outputTokens.total === undefined) return undefined;

  return {
    inputTokens: inputTokens.total ?? 0,
    cachedTokens: inputTokens.cacheRead,
    cacheWriteTokens: inputTokens.cacheWrite,
    outputTokens: outputTokensOf(inputTokens.total ?? 0, outputTokens.total ?? 0, raw?.total_tokens),
    costUsd: statedCost(raw),
  };
}

/** A package leaves out what it knows that the model refuses. Only the book's own settings are worth a word. */
function noticeOf(warning: SharedV3Warning, { model, temperature, thinking }: ModelCall): string[] {
  const feature = warning.type === 'unsupported' ? warning.feature : '';
  const ignored =
    (feature === 'temperature' && `temperature ${temperature}`) ||
    (feature === 'reasoningEffort' && `thinking level ${thinking}`);
  return ignored ? [`${model} does not accept the ${ignored}, so it runs with its own.`] : [];
}
