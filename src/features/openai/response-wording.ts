import type { Answer, Head, ServerEvent, Wording } from './protocol.ts';

export const RESPONSE_PREFIX = 'resp_';
export const MESSAGE_PREFIX = 'msg_';

interface Echoed {
  instructions?: string | null;
  previous_response_id?: string | null;
  text?: { format?: object } | null;
  metadata?: unknown;
}

/** A response here is always one message of one part. */
export function responseWording(request: Echoed, head: Head): Wording {
  const messageId = MESSAGE_PREFIX + head.id;
  const place = { item_id: messageId, output_index: 0, content_index: 0 };
  const begun = responseOf(request, head);

  const partOf = (text: string) => ({ type: 'output_text', text, annotations: [], logprobs: [] });
  const messageOf = (status: string, content: object[]) => ({
    id: messageId,
    type: 'message',
    role: 'assistant',
    status,
    content,
  });

  const whole = ({ text, isWhole, usage }: Answer) => {
    const status = isWhole ? 'completed' : 'incomplete';
    return {
      ...begun,
      status,
      // The nearest of the protocol's two reasons for a reply that is not whole.
      incomplete_details: isWhole ? null : { reason: 'max_output_tokens' },
      output: [messageOf(status, [partOf(text)])],
      usage: usage ? usageOf(usage) : null,
    };
  };

  let count = 0;
  const event = (type: string, fields: object): ServerEvent => ({
    event: type,
    data: JSON.stringify({ type, sequence_number: count++, ...fields }),
  });

  return {
    whole,
    opening: () => [
      event('response.created', { response: begun }),
      event('response.in_progress', { response: begun }),
      event('response.output_item.added', { output_index: 0, item: messageOf('in_progress', []) }),
      event('response.content_part.added', { ...place, part: partOf('') }),
    ],
    delta: (delta) => [event('response.output_text.delta', { ...place, delta, logprobs: [] })],
    closing(answer) {
      const response = whole(answer);
      return [
        event('response.output_text.done', { ...place, text: answer.text, logprobs: [] }),
        event('response.content_part.done', { ...place, part: partOf(answer.text) }),
        event('response.output_item.done', { output_index: 0, item: response.output[0] }),
        event(`response.${response.status}`, { response }),
      ];
    },
    failure({ error }) {
      const { code, message, param } = error;
      return [
        // OpenAI documents the fields at the top and sends them nested, so clients look in either place.
        event('error', { code, message, param, error }),
        event('response.failed', { response: { ...begun, status: 'failed', error: { code, message } } }),
      ];
    },
  };
}

function responseOf(request: Echoed, { id, model, createdAtSeconds }: Head): object {
  return {
    id: RESPONSE_PREFIX + id,
    object: 'response',
    created_at: createdAtSeconds,
    model,
    status: 'in_progress',
    error: null,
    incomplete_details: null,
    output: [],
    usage: null,
    instructions: request.instructions ?? null,
    previous_response_id: request.previous_response_id ?? null,
    text: { format: request.text?.format ?? { type: 'text' } },
    metadata: request.metadata ?? {},
    tools: [],
    tool_choice: 'none',
    parallel_tool_calls: false,
    temperature: null,
    top_p: null,
  };
}

/** Typed clients require both details, though the ledger does not tell thinking from other output. */
function usageOf({ inputTokens, cachedTokens, outputTokens }: NonNullable<Answer['usage']>): object {
  return {
    input_tokens: inputTokens,
    input_tokens_details: { cached_tokens: cachedTokens },
    output_tokens: outputTokens,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: inputTokens + outputTokens,
  };
}
