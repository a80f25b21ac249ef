import { describe, expect, test } from 'vitest';
import type { OfferedTool } from '../../../src/harness/contract.ts';
import { noteTool } from '../rig.ts';
import { ANSWERED, apiAgent, sse } from './agent.ts';
import { anthropic, cacheMarksOf } from './vendors/anthropic.ts';
import { behindGateway, chunks, deepSeek, mistral, openRouter, vllm } from './vendors/chat-dialects.ts';
import { gemini } from './vendors/gemini.ts';
import { ollama } from './vendors/ollama.ts';
import { openAi, openAiError, RESPONSE } from './vendors/openai.ts';
import { IMAGE, type Json, namedEvents, type Vendor, vendorServer } from './vendors/vendor.ts';

const NOTE = [{ name: 'note_down', input: { note: 'tea' } }];
const TOOLS = { tools: [noteTool([])] };
const HISTORY = [
  { role: 'user' as const, text: 'Earlier' },
  { role: 'agent' as const, text: 'Yes' },
];

/** The vendor with one more thing that it refuses. */
const refusing = (
  vendor: Vendor,
  isAtFault: (body: Json) => unknown,
  message: string,
  status = 400,
): Vendor => ({
  ...vendor,
  refusalOf: (body) => (isAtFault(body) ? vendor.error(status, message) : vendor.refusalOf(body)),
});
const holds = (text: string) => (body: Json) => JSON.stringify(body).includes(text);

describe('OpenAI', () => {
  test('is called through Responses, with optional arguments left optional', async () => {
    const { agent, paths, accepted } = await vendorServer(openAi, 'Hi.');
    await agent().ask();

    expect(paths).toEqual(['/v1/responses']);
    expect(accepted[0].tools[0]).toMatchObject({ name: 'read_file', strict: false });
  });

  test('thinks without summaries for an organisation that it has not verified', async () => {
    const message = 'Your organization must be verified to generate reasoning summaries.';
    const { agent, accepted } = await vendorServer(
      refusing(openAi, (body) => body.reasoning.summary, message),
    );

    expect((await agent({ thinking: 'low' }).ask()).all('warning')).toEqual([]);
    expect(accepted[0].reasoning).toEqual({ effort: 'low' });
  });

  test("a request larger than a minute's allowance is an overflow, and the allowance becomes the window", async () => {
    const message =
      'Request too large for gpt-5.6 in organization org-1 on tokens per min (TPM): Limit 30000, Requested 61234. The input or output tokens must be reduced in order to run successfully.';
    const { agent, accepted } = await vendorServer(openAi, openAiError(429, message));
    const { ask, windowTokens } = agent();

    expect((await ask()).failure?.kind).toBe('context-overflow');
    expect(accepted).toHaveLength(1);
    expect(await windowTokens()).toBe(30_000);
  });

  const created = { type: 'response.created', response: RESPONSE };
  const usage = { input_tokens: 1, output_tokens: 1 };
  const failed = (code: string, message: string) => ({
    type: 'response.failed',
    sequence_number: 1,
    response: { ...RESPONSE, error: { code, message } },
  });

  test.each([
    [
      failed('context_length_exceeded', 'Your input exceeds the context window.'),
      'context-overflow',
      /: Your input/,
    ],
    [failed('server_error', 'The server had an error.'), 'crash', /: The server had/],
    [
      {
        type: 'error',
        sequence_number: 1,
        error: {
          type: 'insufficient_quota',
          code: 'insufficient_quota',
          message: 'You exceeded your current quota.',
        },
      },
      'usage-limit',
      /: You exceeded/,
    ],
    [
      {
        type: 'response.incomplete',
        response: { incomplete_details: { reason: 'max_output_tokens' }, usage },
      },
      'misconfigured',
      /Lower THINKING/,
    ],
  ])('a response that ends with %j is typed as %s', async (event, kind, message) => {
    const { agent } = await vendorServer(openAi, { raw: namedEvents(created, event) });
    expect((await agent().ask()).failure).toMatchObject({ kind, message: expect.stringMatching(message) });
  });
});

describe('the window', () => {
  const pages = (changed: object): Vendor => ({ ...ollama, pages: { ...ollama.pages, ...changed } });

  test.each([
    ['is raised from its 4,096', ollama, null, 16_384],
    ['is what the book says', ollama, 32_000, 32_000],
    ['is no more than the model has', ollama, 200_000, 40_960],
    [
      'stays as it is loaded',
      pages({ '/api/ps': { models: [{ name: ollama.model, context_length: 32_768 }] } }),
      null,
      32_768,
    ],
    [
      'is what the Modelfile says',
      pages({ '/api/show': { model_info: {}, parameters: 'num_ctx    8192' } }),
      null,
      8192,
    ],
  ])("of Ollama's model %s", async (_, vendor, contextTokens, tokens) => {
    const { agent, accepted } = await vendorServer(vendor);
    const { ask, windowTokens } = agent({ model: { name: null, contextTokens } });

    expect((await ask()).outcome).toEqual(ANSWERED);
    expect(await windowTokens()).toBe(tokens);
    expect(accepted).toMatchObject([{ model: ollama.model, options: { num_ctx: tokens } }]);
  });

  test('that a message does not fit is an overflow on Ollama, and nothing is dropped in silence', async () => {
    const { agent } = await vendorServer(ollama);
    expect((await agent().ask('word '.repeat(20_000))).failure?.kind).toBe('context-overflow');
  });

  test.each([
    [vllm, null, 32_768],
    [mistral, null, 32_768],
    [openRouter, null, 128_000],
    [openRouter, 500_000, 500_000],
  ])('is read from the list of $name, once', async (vendor, contextTokens, tokens) => {
    const { agent, paths } = await vendorServer(vendor);
    const { ask, windowTokens } = agent({ model: { contextTokens } });

    expect(await windowTokens()).toBe(tokens);
    await ask();
    expect(paths.filter((path) => path.endsWith('/models'))).toHaveLength(1);
  });
});

describe('caching', () => {
  test.each([anthropic, openRouter])(
    '$name gets marks after the instructions, the history and the last result',
    async (vendor) => {
      const { agent, accepted } = await vendorServer(vendor, NOTE, NOTE, 'Done.');
      await agent().ask('Go', { ...TOOLS, history: HISTORY });

      const marked = cacheMarksOf(accepted[2]).map(
        (part) => part.text ?? part.tool_use_id ?? part.tool_call_id,
      );
      expect(marked.sort()).toEqual(['Be brief.', 'Earlier', 'call00200']);
    },
  );
});

describe('Mistral', () => {
  test.each([mistral, behindGateway(mistral)])(
    'a reply that ends with model_length is not whole',
    async (vendor) => {
      const raw = chunks([{ content: [{ type: 'text', text: 'Half' }] }], 'model_length');
      const { agent } = await vendorServer(vendor, { raw });

      expect(await agent().ask()).toMatchObject({
        reply: 'Half',
        outcome: { type: 'answered', caveat: expect.stringContaining('cut off') },
      });
    },
  );
});

describe('reasoning_content', () => {
  const call = {
    index: 0,
    id: 'call00001',
    type: 'function',
    function: { name: 'list_files', arguments: '{}' },
  };
  const step = (thought: object) => ({ raw: chunks([thought, { tool_calls: [call] }], 'tool_calls') });

  test.each([deepSeek, behindGateway(deepSeek)])(
    'goes back to DeepSeek even where there was none',
    async (vendor) => {
      const { agent } = await vendorServer(vendor, step({ reasoning_content: '' }), step({}), 'Done.');
      const { outcome, all } = await agent({ thinking: 'high' }).ask('Go', { history: HISTORY });

      expect({ outcome, warnings: all('warning') }).toEqual({ outcome: ANSWERED, warnings: [] });
    },
  );

  test('goes back to DeepSeek with a step that was trimmed to save room', async () => {
    const flood = { ...noteTool([]), call: async () => ({ text: 'x'.repeat(9000), isError: false }) };
    const { agent, accepted, refused } = await vendorServer(
      behindGateway(deepSeek),
      NOTE,
      NOTE,
      NOTE,
      'Done.',
    );
    await agent({ model: { contextTokens: 4096 } }).ask('Go', { tools: [flood] });

    expect(JSON.stringify(accepted[3])).toContain('Dropped to save room');
    expect(refused).toEqual([]);
  });

  test('is not sent to Groq, which gives it under another name', async () => {
    const groq = refusing(vllm, holds('reasoning_content'), "property 'reasoning_content' is unsupported");
    const { agent, refused } = await vendorServer(groq, step({ reasoning: 'Hm' }), 'Done.');

    expect((await agent().ask()).outcome).toEqual(ANSWERED);
    expect(refused).toEqual([]);
  });

  test('is no longer sent to a server that gives it and then refuses it', async () => {
    const server = refusing(
      vllm,
      holds('reasoning_content'),
      'Extra inputs are not permitted: reasoning_content',
      422,
    );
    const { agent, refused } = await vendorServer(server, NOTE, NOTE, 'Done.');

    expect((await agent().ask('Go', TOOLS)).outcome).toEqual(ANSWERED);
    expect(refused).toHaveLength(1);
  });
});

test.each([
  ['\n<think>Is 1 < 2?</think>\n\nYes.', 'Is 1 < 2?', 'Yes.'],
  ['Write <think>so</think>.', '', 'Write <think>so</think>.'],
  ['<thin> is no tag', '', '<thin> is no tag'],
])(
  '%j from a local server is sorted into thinking and reply, a letter at a time',
  async (text, thinking, reply) => {
    const raw = chunks(
      [...text].map((content) => ({ content })),
      'stop',
    );
    const turn = await (await vendorServer(vllm, { raw })).agent().ask();

    expect(turn.reply).toBe(reply);
    expect(
      turn
        .all('thinking')
        .map((event: Json) => event.text)
        .join(''),
    ).toBe(thinking);
  },
);

describe("Groq's tool_use_failed", () => {
  const error = {
    message:
      "Failed to call a function. Please adjust your prompt. See 'failed_generation' for more details.",
    type: 'invalid_request_error',
    code: 'tool_use_failed',
    failed_generation: '<function=note_down{"note": "tea"}</function>',
  };

  test.each([{ status: 400, body: { error } }, { raw: sse({ error: { ...error, status_code: 400 } }) }])(
    'is asked again at once',
    async (botched) => {
      const { ask, waitsMs } = (await vendorServer(vllm, botched, 'Done.')).agent();

      expect((await ask()).reply).toBe('Done.');
      expect(waitsMs).toEqual([0]);
    },
  );

  test("is left to another attempt if it lasts, and the model's name is not blamed", async () => {
    const { agent, accepted } = await vendorServer(vllm, { status: 400, body: { error } });

    expect((await agent().ask()).failure).toMatchObject({
      kind: 'crash',
      message: expect.stringMatching(/Failed to call a function.*better at calling tools/),
    });
    expect(accepted).toHaveLength(3);
  });
});

test.each([vllm, deepSeek])('thinking that $name counts only in the total is output', async (vendor) => {
  const raw = chunks([{ content: 'Hi' }], 'stop', {
    prompt_tokens: 100,
    completion_tokens: 2,
    total_tokens: 502,
  });
  const { agent } = await vendorServer(vendor, { raw });

  expect((await agent().ask()).all('usage')).toMatchObject([{ inputTokens: 100, outputTokens: 402 }]);
});

test('Gemini blocking a prompt is a refusal', async () => {
  const { agent } = await vendorServer(gemini, {
    raw: sse({ promptFeedback: { blockReason: 'PROHIBITED_CONTENT' } }),
  });
  expect((await agent().ask()).failure?.kind).toBe('refusal');
});

describe('a tool that is refused', () => {
  const odd: OfferedTool = {
    ...noteTool([], 'odd'),
    inputSchema: { type: 'object', properties: { code: { type: 'string', pattern: '(?<=a)b' } } },
  };
  const tools = [noteTool([]), odd];

  test.each([
    [anthropic, 'tools.1.custom.input_schema: JSON schema is invalid.'],
    [openAi, "Invalid schema for function 'odd': 'code' is not valid."],
    [gemini, '* GenerateContentRequest.tools[0].function_declarations[1].name: Invalid function name.'],
    [openRouter, 'tools.1.custom.input_schema: JSON schema is invalid.'],
  ])('by $name costs that tool alone', async (vendor, message) => {
    const { agent, accepted } = await vendorServer(refusing(vendor, holds('"odd"'), message));
    const { outcome, all } = await agent().ask('Hi', { tools });

    expect(outcome).toEqual(ANSWERED);
    expect(all('warning')).toMatchObject([{ message: expect.stringContaining('the tool odd') }]);
    expect(JSON.stringify(accepted[0])).toMatch(/note_down.*read_file/);
  });

  test.each([
    ["Invalid schema for function 'odd': '(?<=a)b' is not a 'regex'.", 400],
    ["JSON schema conversion failed: Pattern must start with '^' and end with '$'", 500],
  ])('with "%s" is kept, with a simpler schema', async (message, status) => {
    const { agent, accepted } = await vendorServer(refusing(vllm, holds('pattern'), message, status));

    expect((await agent().ask('Hi', { tools })).all('warning')).toEqual([]);
    expect(accepted[0].tools[1].function.parameters).toEqual({
      type: 'object',
      properties: { code: { type: 'string' } },
    });
  });
});

test.each([
  ['gemma is not a multimodal model', 400],
  ['image input is not supported - hint: if this is unexpected, you may need to provide the mmproj', 500],
])('a model that says "%s" is given the text of a result, and told of its image', async (message, status) => {
  const camera = { ...noteTool([]), call: async () => ({ text: 'A cat.', isError: false, images: [IMAGE] }) };
  const { agent, accepted } = await vendorServer(
    refusing(vllm, holds('image_url'), message, status),
    NOTE,
    'Done.',
  );
  const { outcome, all } = await agent().ask('Look', { tools: [camera] });

  expect(outcome).toEqual(ANSWERED);
  expect(all('warning')).toMatchObject([{ message: expect.stringContaining('does not accept images') }]);
  expect(accepted[1].messages.at(-1).content).toMatch(/^A cat\.\n\n.*cannot be shown/);
});

describe('a refusal that may pass', () => {
  test('is tried twice more, with growing waits, and then left to the queue', async () => {
    const { agent, accepted } = await vendorServer(vllm, vllm.error(503, 'Service unavailable'));
    const { ask, waitsMs } = agent();

    expect((await ask()).failure?.kind).toBe('unreachable');
    expect(accepted).toHaveLength(3);
    expect(waitsMs.map((waitMs) => Math.ceil(waitMs / 500))).toEqual([1, 2]);
  });

  test('is not tried again once the reply has begun', async () => {
    const raw = sse({ choices: [{ delta: { content: 'So' } }] }, { error: { code: 429, message: 'Busy' } });
    const { agent, accepted } = await vendorServer(vllm, { raw });

    expect(await agent().ask()).toMatchObject({ reply: 'So', failure: { kind: 'rate-limit' } });
    expect(accepted).toHaveLength(1);
  });

  test('is not waited for after a cancel', async () => {
    const { env, accepted } = await vendorServer(vllm, vllm.error(429, 'Slow down'));
    const { ask, clock } = apiAgent(env);
    const cancel = new AbortController();
    clock.after = () => {
      setImmediate(() => cancel.abort());
      return () => {};
    };

    expect((await ask('Go', { signal: cancel.signal })).outcome).toEqual({ type: 'aborted' });
    expect(accepted).toHaveLength(1);
  });
});
