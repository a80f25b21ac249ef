import {
  hasChoiceAtRoot,
  IMAGE,
  type Json,
  namedEvents,
  objectsOf,
  SIGNATURE,
  THOUGHT,
  type Vendor,
} from './vendor.ts';

const TYPES: Record<number, string> = { 404: 'not_found_error', 429: 'rate_limit_error' };

const block = (index: number, content_block: object, ...deltas: object[]) => [
  { type: 'content_block_start', index, content_block },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
  { type: 'content_block_stop', index },
];

export const cacheMarksOf = (body: Json): Json[] => objectsOf(body).filter((part) => part.cache_control);

export const anthropic: Vendor = {
  name: 'Anthropic',
  model: 'anthropic/claude-sonnet-5-6',
  env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy' }),
  path: /^\/v1\/messages$/,

  error: (status, message) => ({
    status,
    body: { type: 'error', error: { type: TYPES[status] ?? 'invalid_request_error', message } },
  }),

  refusalOf(body) {
    const index = body.tools?.findIndex(({ input_schema }: Json) => hasChoiceAtRoot(input_schema));
    const marks = cacheMarksOf(body).length;
    const message =
      (index >= 0 &&
        `tools.${index}.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`) ||
      (marks > 4 && `A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`) ||
      (objectsOf(body.messages).some(({ type, text }) => type === 'text' && !text.trim()) &&
        'messages: text content blocks must be non-empty');
    return message ? this.error(400, message) : undefined;
  },

  stream(reply) {
    const blocks =
      typeof reply === 'string'
        ? block(1, { type: 'text', text: '' }, { type: 'text_delta', text: reply })
        : reply.flatMap(({ id, name, input }, index) =>
            block(
              index + 1,
              { type: 'tool_use', id, name, input: {} },
              { type: 'input_json_delta', partial_json: JSON.stringify(input) },
            ),
          );
    const usage = { input_tokens: 50, cache_creation_input_tokens: 10, cache_read_input_tokens: 40 };
    const message = {
      id: 'msg_1',
      type: 'message',
      role: 'assistant',
      model: 'claude-sonnet-5-6',
      content: [],
    };
    const stop_reason = typeof reply === 'string' ? 'end_turn' : 'tool_use';

    return namedEvents(
      { type: 'message_start', message: { ...message, usage: { ...usage, output_tokens: 1 } } },
      ...block(
        0,
        { type: 'thinking', thinking: '', signature: '' },
        { type: 'thinking_delta', thinking: THOUGHT },
        { type: 'signature_delta', signature: SIGNATURE },
      ),
      ...blocks,
      { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 30 } },
      { type: 'message_stop' },
    );
  },

  expected: {
    thinkingHigh: { output_config: { effort: 'high' }, max_tokens: 64_000 },
    thought: { type: 'thinking', thinking: THOUGHT, signature: SIGNATURE },
    image: { type: 'image', source: { type: 'base64', media_type: 'image/png', data: IMAGE.data } },
  },
};
