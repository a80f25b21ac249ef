import { type Dialect, type Events, INPUT_TOKENS, OUTPUT_TOKENS, wordsOf } from './dialect.ts';

type Named = { name: string; type?: string; tools?: Named[] };

const messages: Dialect = {
  path: /\/messages(\?|$)/,
  toolsOf: (body) => body.tools?.map(({ name }: Named) => name) ?? [],
  stream(answer, id) {
    const block = (index: number, content_block: object, deltas: object[]): Events => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];

    const blocks: Events = [];
    if ('tool' in answer) {
      const call = { type: 'tool_use', id: `toolu_${id}`, name: answer.tool, input: {} };
      blocks.push(
        ...block(0, call, [{ type: 'input_json_delta', partial_json: JSON.stringify(answer.input) }]),
      );
    } else {
      const { text, thinking } = answer;
      const thought = [
        { type: 'thinking_delta', thinking },
        { type: 'signature_delta', signature: 'c2ln' },
      ];
      const words = wordsOf(text).map((word) => ({ type: 'text_delta', text: word }));
      if (thinking) blocks.push(...block(0, { type: 'thinking', thinking: '', signature: '' }, thought));
      blocks.push(...block(thinking ? 1 : 0, { type: 'text', text: '' }, words));
    }

    const usage = { input_tokens: INPUT_TOKENS, output_tokens: OUTPUT_TOKENS };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'claude-sonnet-4-5' };
    const stop_reason = 'tool' in answer ? 'tool_use' : (answer.stopReason ?? 'end_turn');
    return [
      { type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
      ...blocks,
      { type: 'message_delta', delta: { stop_reason }, usage },
      { type: 'message_stop' },
    ];
  },
};

const responses: Dialect = {
  path: /\/responses$/,
  toolsOf: (body) =>
    body.tools?.flatMap(
      ({ name, type, tools }: Named) => tools?.map((tool) => `${name}.${tool.name}`) ?? name ?? type,
    ) ?? [],
  stream(answer, id) {
    const item = (start: object, deltas: Events, end: object = {}): Events => [
      { type: 'response.output_item.added', item: start },
      ...deltas,
      { type: 'response.output_item.done', item: { ...start, ...end } },
    ];

    const items: Events = [];
    if ('tool' in answer) {
      const { tool: name, namespace, input } = answer;
      const call =
        typeof input === 'string'
          ? { type: 'custom_tool_call', input }
          : { type: 'function_call', arguments: JSON.stringify(input) };
      items.push(...item({ ...call, id: `fc_${id}`, call_id: `call_${id}`, name, namespace }, []));
    } else {
      const { text, thinking } = answer;
      const thought = { type: 'response.reasoning_summary_text.delta', delta: thinking, summary_index: 0 };
      const words = wordsOf(text).map((delta) => ({ type: 'response.output_text.delta', delta }));
      const message = { type: 'message', id: `msg_${id}`, role: 'assistant', content: [] };
      if (thinking) items.push(...item({ type: 'reasoning', id: `rs_${id}`, summary: [] }, [thought]));
      items.push(...item(message, words, { content: [{ type: 'output_text', text }] }));
    }

    const total_tokens = INPUT_TOKENS + OUTPUT_TOKENS;
    const usage = { input_tokens: INPUT_TOKENS, output_tokens: OUTPUT_TOKENS, total_tokens };
    return [
      { type: 'response.created', response: { id: `resp_${id}` } },
      ...items,
      { type: 'response.completed', response: { id: `resp_${id}`, usage } },
    ];
  },
};

const chatCompletions: Dialect = {
  path: /\/chat\/completions$/,
  toolsOf: (body) => body.tools?.map((tool: { function?: Named }) => tool.function?.name ?? '') ?? [],
  stream(answer, id) {
    const chunk = { id: `chatcmpl-${id}`, object: 'chat.completion.chunk', created: 1, model: 'mock' };
    const choice = (delta: object, finish_reason: string | null = null) => ({
      ...chunk,
      choices: [{ index: 0, delta: { role: 'assistant', ...delta }, finish_reason }],
    });
    const total_tokens = INPUT_TOKENS + OUTPUT_TOKENS;
    const usage = { prompt_tokens: INPUT_TOKENS, completion_tokens: OUTPUT_TOKENS, total_tokens };
    const counted = { ...chunk, choices: [], usage };

    if ('text' in answer) {
      const words = wordsOf(answer.text).map((content) => choice({ content }));
      return [...words, choice({}, answer.stopReason ?? 'stop'), counted];
    }
    const call = { name: answer.tool, arguments: JSON.stringify(answer.input) };
    const tool_calls = [{ index: 0, id: `call_${id}`, type: 'function', function: call }];
    return [choice({ tool_calls }), choice({}, 'tool_calls'), counted];
  },
  trailer: 'data: [DONE]\n\n',
};

const gemini: Dialect = {
  path: /:(streamG|g)enerateContent/,
  toolsOf: (body) =>
    body.tools?.flatMap(
      (group: { functionDeclarations?: Named[] }) =>
        group.functionDeclarations?.map(({ name }) => name) ?? [],
    ) ?? [],
  stream(answer) {
    const parts =
      'tool' in answer
        ? [{ functionCall: { name: answer.tool, args: answer.input } }]
        : wordsOf(answer.text).map((text) => ({ text }));
    const usageMetadata = {
      promptTokenCount: INPUT_TOKENS,
      candidatesTokenCount: OUTPUT_TOKENS,
      totalTokenCount: INPUT_TOKENS + OUTPUT_TOKENS,
    };

    return parts.map((part, index) => {
      const content = { role: 'model', parts: [part] };
      return index < parts.length - 1
        ? { candidates: [{ content }] }
        : { candidates: [{ content, finishReason: 'STOP' }], usageMetadata };
    });
  },
};

export const DIALECTS = [messages, responses, chatCompletions, gemini];
