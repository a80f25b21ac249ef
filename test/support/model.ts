import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { type ChatRequest, type Performance, startScriptedModel } from '../../src/ops/scripted-model.ts';

export interface ModelRequest {
  body: ChatRequest;
  /** The system messages, joined. */
  system: string;
  /** The last user message. */
  prompt: string;
  /** The results of the tools called since that message. */
  toolResults: string[];
  /** Streams some text ahead of the answer. */
  say(text: string): void;
  /** Resolves when the caller hangs up or the answer ends. */
  closed: Promise<unknown>;
}

export type ModelAnswer =
  | string
  | { tools: { name: string; input: unknown }[] }
  /** A stream that ends for this reason, or with none. */
  | { text: string; finishReason: string | null }
  | { status: number; body: unknown; headers?: Record<string, string> };

export type Script = (request: ModelRequest) => ModelAnswer | Promise<ModelAnswer>;

export const callTool = (name: string, input: unknown) => ({ tools: [{ name, input }] });

/** A Chat Completions server on loopback. A script that never resolves is a model that stalls. */
export async function mockModel(script: Script = () => 'OK') {
  const requests: ModelRequest[] = [];

  const { url, close } = await startScriptedModel(async (body, performance) => {
    const request = describeRequest(body, performance);
    requests.push(request);
    perform(performance, await model.script(request), model.usage);
  });
  onTestFinished(close);

  const model = {
    url,
    script,
    requests,
    /** What each call is said to have used. */
    usage: { prompt_tokens: 10, completion_tokens: 5 } as object,
    env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: 'dummy' },
    /** Waits for the request with that index. */
    async request(index: number) {
      await expect.poll(() => requests.length).toBeGreaterThan(index);
      return requests[index] as ModelRequest;
    },
  };
  return model;
}

function describeRequest(body: ChatRequest, performance: Performance): ModelRequest {
  const textsOf = (role: string, messages = body.messages) =>
    messages.filter((message) => message.role === role).map(({ content }) => content ?? '');
  const sincePrompt = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'user'));

  return {
    body,
    system: textsOf('system').join('\n'),
    prompt: textsOf('user').at(-1) ?? '',
    toolResults: textsOf('tool', sincePrompt),
    say: (content) => performance.say(content),
    closed: once(performance.response, 'close'),
  };
}

export function perform(performance: Performance, reply: ModelAnswer, usage: object) {
  if (typeof reply === 'string') {
    for (const word of reply.split(/(?<= )/)) performance.say(word);
    performance.end('stop', usage);
  } else if ('tools' in reply) {
    performance.call(reply.tools);
    performance.end('tool_calls', usage);
  } else if ('text' in reply) {
    performance.say(reply.text);
    performance.end(reply.finishReason);
  } else {
    // OpenAI's and Anthropic's own header. With it a refusal ends the attempt, and no test waits for a second request.
    const headers = { 'content-type': 'application/json', 'x-should-retry': 'false', ...reply.headers };
    performance.response.writeHead(reply.status, headers);
    performance.response.end(JSON.stringify(reply.body));
  }
}
