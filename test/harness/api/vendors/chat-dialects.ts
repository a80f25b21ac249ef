import { sse } from '../agent.ts';
import { cacheMarksOf } from './anthropic.ts';
import { openAiError, schemaComplaint } from './openai.ts';
import { type Call, IMAGE_URL, type Json, SIGNATURE, THOUGHT, type Vendor } from './vendor.ts';

// Those that speak Chat Completions, each in its own way.

const PATH = /\/chat\/completions$/;
const IMAGE_PART = { type: 'image_url', image_url: { url: IMAGE_URL } };
const USAGE = { prompt_tokens: 100, completion_tokens: 30, total_tokens: 130 };
const CACHED = { ...USAGE, prompt_tokens_details: { cached_tokens: 40 } };

export function chunks(deltas: object[], finish_reason: string, usage: object = USAGE): string {
  const head = { id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 1, model: 'mock' };
  const pieces = deltas.map((delta) => ({ ...head, choices: [{ index: 0, delta, finish_reason: null }] }));
  const last = { ...head, choices: [{ index: 0, delta: { content: '' }, finish_reason }], usage };
  return `${sse(...pieces, last)}data: [DONE]\n\n`;
}

function streamOf(
  reply: Call[] | string,
  thoughts: object[],
  usage: object,
  content = (text: string): unknown => text,
) {
  if (typeof reply === 'string') return chunks([...thoughts, { content: content(reply) }], 'stop', usage);

  const tool_calls = reply.map(({ id, name, input }, index) => ({
    index,
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }));
  return chunks([...thoughts, { tool_calls }], 'tool_calls', usage);
}

const functionsOf = ({ tools }: Json) => tools?.map((tool: Json) => tool.function);
const assistantsOf = ({ messages }: Json): Json[] =>
  messages.filter(({ role }: Json) => role === 'assistant');

/** The rule of Mistral's and Gemma's templates, in which tool calls and their results do not count. */
const alternates = ({ messages }: Json): boolean =>
  messages
    .filter(({ role, tool_calls }: Json) => role !== 'system' && role !== 'tool' && !tool_calls)
    .every(({ role }: Json, index: number) => role === (index % 2 === 0 ? 'user' : 'assistant'));

const SIGNED = { type: 'reasoning.encrypted', data: SIGNATURE, format: 'google-gemini-v1', index: 0 };

export const openRouter: Vendor = {
  name: 'OpenRouter',
  model: 'openrouter/google/gemini-3-flash',
  env: (url) => ({ OPENROUTER_BASE_URL: `${url}/api/v1`, OPENROUTER_API_KEY: 'dummy' }),
  path: PATH,
  pages: { '/api/v1/models': { data: [{ id: 'google/gemini-3-flash', context_length: 1_048_576 }] } },

  error(code, message) {
    const raw = JSON.stringify({ error: { code, message, status: 'INVALID_ARGUMENT' } }, null, 2);
    const metadata = { raw, provider_name: 'Google AI Studio' };
    return { status: code, body: { error: { message: 'Provider returned error', code, metadata } } };
  },

  refusalOf(body) {
    const marks = cacheMarksOf(body).length;
    const message =
      (assistantsOf(body).some(
        ({ tool_calls, reasoning_details }) => tool_calls && !reasoning_details?.length,
      ) &&
        'Function call is missing a thought_signature in functionCall parts.') ||
      (marks > 4 && `A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`) ||
      schemaComplaint(functionsOf(body));
    return message ? this.error(400, message) : undefined;
  },

  stream(reply) {
    const id = typeof reply === 'string' ? 'last' : reply[0]?.id;
    const summary = { type: 'reasoning.summary', summary: THOUGHT, format: 'google-gemini-v1', index: 0 };
    const thoughts = [
      { reasoning: THOUGHT, reasoning_details: [summary] },
      { reasoning_details: [{ ...SIGNED, id }] },
    ];
    return `: OPENROUTER PROCESSING\n\n${streamOf(reply, thoughts, { ...CACHED, cost: 0.002 })}`;
  },

  expected: { thinkingHigh: { reasoning: { effort: 'high' } }, thought: SIGNED, image: IMAGE_PART },
};

const MISTRAL_THOUGHT = { type: 'thinking', thinking: [{ type: 'text', text: THOUGHT }] };

export const mistral: Vendor = {
  name: 'Mistral',
  model: 'mistral/mistral-medium-latest',
  env: (url) => ({ MISTRAL_BASE_URL: `${url}/v1`, MISTRAL_API_KEY: 'dummy' }),
  path: PATH,
  pages: { '/v1/models': { data: [{ id: 'mistral-medium-latest', max_context_length: 32_768 }] } },

  error: (status, message) => ({
    status,
    body: { object: 'error', message, type: 'invalid_request_error', param: null, code: '3230' },
  }),

  refusalOf(body) {
    const badId = body.messages.find(
      ({ role, tool_call_id }: Json) => role === 'tool' && !/^[a-z\d]{9}$/i.test(tool_call_id),
    );
    const message =
      (assistantsOf(body).some((each) => 'reasoning_content' in each) &&
        'Extra inputs are not permitted: body.messages.assistant.reasoning_content') ||
      (badId && `Tool call id was ${badId.tool_call_id} but must be a-z, A-Z, 0-9, with a length of 9.`) ||
      (!alternates(body) && 'Conversation roles must alternate user/assistant/user/assistant/...');
    return message ? this.error(400, message) : undefined;
  },

  stream: (reply) =>
    streamOf(reply, [{ content: [MISTRAL_THOUGHT] }], CACHED, (text) => [{ type: 'text', text }]),

  expected: {
    thinkingHigh: { reasoning_effort: 'high' },
    thought: MISTRAL_THOUGHT,
    image: { type: 'image_url', image_url: IMAGE_URL },
  },
};

export const deepSeek: Vendor = {
  name: 'DeepSeek',
  model: 'deepseek/deepseek-v4-flash',
  env: (url) => ({ DEEPSEEK_BASE_URL: url, DEEPSEEK_API_KEY: 'dummy' }),
  path: PATH,
  error: openAiError,

  refusalOf(body) {
    const message = assistantsOf(body).some(({ reasoning_content }) => reasoning_content === undefined)
      ? 'The `reasoning_content` in the thinking mode must be passed back to the API.'
      : schemaComplaint(functionsOf(body));
    return message ? openAiError(400, message) : undefined;
  },

  stream: (reply) =>
    streamOf(reply, [{ content: null, reasoning_content: THOUGHT }], {
      ...USAGE,
      prompt_cache_hit_tokens: 40,
      prompt_cache_miss_tokens: 60,
    }),

  expected: {
    thinkingHigh: { thinking: { type: 'enabled' }, reasoning_effort: 'high' },
    thought: { role: 'assistant', reasoning_content: THOUGHT },
    image: IMAGE_PART,
  },
};

/** With a template as strict as Gemma's. */
export const vllm: Vendor = {
  name: 'vLLM',
  model: 'gemma',
  env: (url) => ({ OPENAI_BASE_URL: `${url}/v1` }),
  path: PATH,
  pages: {
    '/v1/models': { object: 'list', data: [{ id: 'gemma', owned_by: 'vllm', max_model_len: 32_768 }] },
  },
  error: (code, message) => ({ status: code, body: { error: { message, type: 'BadRequestError', code } } }),

  refusalOf(body) {
    if (!alternates(body))
      return this.error(400, 'Conversation roles must alternate user/assistant/user/assistant/...');
  },

  stream: (reply) => streamOf(reply, [{ reasoning_content: THOUGHT }], CACHED),

  expected: {
    thinkingHigh: { reasoning_effort: 'high' },
    thought: { role: 'assistant', reasoning_content: THOUGHT },
    image: IMAGE_PART,
  },
};

/** The same server at `OPENAI_BASE_URL`, where nothing tells whose it is. */
export const behindGateway = (vendor: Vendor): Vendor => ({ ...vendor, model: 'some-model', env: vllm.env });
