import {
  hasBareArray,
  hasChoiceAtRoot,
  IMAGE_URL,
  type Json,
  namedEvents,
  SIGNATURE,
  THOUGHT,
  type Vendor,
} from './vendor.ts';

export const openAiError: Vendor['error'] = (status, message) => ({
  status,
  body: {
    error: {
      message,
      type: status === 429 ? 'tokens' : 'invalid_request_error',
      param: null,
      code: status === 429 ? 'rate_limit_exceeded' : null,
    },
  },
});

/** What OpenAI says of the first function whose schema it cannot take. */
export function schemaComplaint(functions: Json[] = []): string | undefined {
  for (const { name, parameters } of functions) {
    if (hasChoiceAtRoot(parameters) || parameters.type !== 'object') {
      return `Invalid schema for function '${name}': schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.`;
    }
    if (hasBareArray(parameters)) return `Invalid schema for function '${name}': array schema missing items.`;
  }
}

function item(output_index: number, start: Json, deltas: Json[], end: object) {
  return [
    { type: 'response.output_item.added', output_index, item: start },
    ...deltas.map((delta) => ({ ...delta, output_index, item_id: start.id })),
    { type: 'response.output_item.done', output_index, item: { ...start, ...end } },
  ];
}

export const RESPONSE = { id: 'resp_1', object: 'response', created_at: 1, model: 'gpt-5.6' };

export const openAi: Vendor = {
  name: 'OpenAI',
  model: 'gpt-5.6',
  env: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: 'dummy', OPENAI_PROTOCOL: 'responses' }),
  path: /^\/v1\/(responses|chat\/completions)$/,
  error: openAiError,

  refusalOf({ messages, input, tools, reasoning_effort }) {
    const unstored = input?.find(
      ({ type, encrypted_content }: Json) =>
        type === 'item_reference' || (type === 'reasoning' && !encrypted_content),
    );
    const message =
      (messages &&
        tools &&
        reasoning_effort !== 'none' &&
        "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.") ||
      (unstored &&
        `Item with id '${unstored.id}' not found. Items are not persisted when \`store\` is set to false.`) ||
      schemaComplaint(tools);
    return message ? openAiError(400, message) : undefined;
  },

  stream(reply) {
    const items =
      typeof reply === 'string'
        ? item(
            1,
            { type: 'message', id: 'msg_1', role: 'assistant', content: [] },
            [{ type: 'response.output_text.delta', content_index: 0, delta: reply }],
            { content: [{ type: 'output_text', text: reply, annotations: [] }] },
          )
        : reply.flatMap(({ id, name, input }, index) =>
            item(
              index + 1,
              { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: '' },
              [{ type: 'response.function_call_arguments.delta', delta: JSON.stringify(input) }],
              { arguments: JSON.stringify(input), status: 'completed' },
            ),
          );
    const summary = [
      { type: 'response.reasoning_summary_part.added', summary_index: 0 },
      { type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: THOUGHT },
      { type: 'response.reasoning_summary_part.done', summary_index: 0 },
    ];
    const usage = {
      input_tokens: 100,
      input_tokens_details: { cached_tokens: 40 },
      output_tokens: 30,
      output_tokens_details: { reasoning_tokens: 20 },
      total_tokens: 130,
    };

    return namedEvents(
      { type: 'response.created', response: RESPONSE },
      ...item(0, { type: 'reasoning', id: 'rs_1', summary: [] }, summary, { encrypted_content: SIGNATURE }),
      ...items,
      { type: 'response.completed', response: { ...RESPONSE, status: 'completed', usage } },
    );
  },

  expected: {
    thinkingHigh: { reasoning: { effort: 'high' }, store: false, include: ['reasoning.encrypted_content'] },
    thought: { type: 'reasoning', encrypted_content: SIGNATURE },
    image: { type: 'input_image', image_url: IMAGE_URL },
  },
};
