import { IMAGE, type Json, THOUGHT, type Vendor } from './vendor.ts';

const MODEL = 'qwen3:8b';

export const ollama: Vendor = {
  name: 'Ollama',
  model: MODEL,
  env: (url) => ({ OPENAI_BASE_URL: `${url}/v1` }),
  path: /^\/api\/chat$/,

  pages: {
    '/v1/models': {
      object: 'list',
      data: ['nomic-embed-text:latest', MODEL].map((id) => ({ id, object: 'model', owned_by: 'library' })),
    },
    '/api/show': {
      parameters: 'temperature                    0.6',
      model_info: { 'general.architecture': 'qwen3', 'qwen3.context_length': 40_960 },
    },
    '/api/ps': { models: [{ name: MODEL, model: MODEL, context_length: 4096 }] },
  },

  error: (status, error) => ({ status, body: { error } }),

  refusalOf({ messages, options, truncate }) {
    const tokens = messages.reduce((sum: number, { content }: Json) => sum + content.length / 4, 0);
    if (truncate === false && tokens > (options?.num_ctx ?? 4096)) {
      return this.error(400, 'the input length exceeds the context length');
    }
  },

  stream(reply) {
    const said =
      typeof reply === 'string'
        ? { content: reply }
        : {
            tool_calls: reply.map(({ name, input }, index) => ({
              function: { index, name, arguments: input },
            })),
          };
    const line = (message: object, end = {}) =>
      `${JSON.stringify({ model: MODEL, message: { role: 'assistant', content: '', ...message }, done: false, ...end })}\n`;
    const end = { done: true, done_reason: 'stop', prompt_eval_count: 100, eval_count: 30 };
    return line({ thinking: THOUGHT }) + line(said) + line({}, end);
  },

  expected: {
    thinkingHigh: { think: true },
    thought: { role: 'assistant', thinking: THOUGHT },
    image: { role: 'tool', images: [IMAGE.data] },
  },
};
