import * as z from 'zod';
import { readReply } from './chat-stream.ts';
import type { Endpoint } from './endpoint.ts';
import { readText, send } from './http.ts';
import { type AskModel, type ModelCall, parseJson, type Step } from './model.ts';
import type { Tool } from './tool.ts';

const MAX_LIST_CHARS = 2 ** 24;

const modelList = z.object({ data: z.array(z.object({ id: z.string() })) });

export const askChatCompletions: AskModel = async (call, { emit, signal }) => {
  const response = await send(call.endpoint, '/chat/completions', Buffer.from(bodyOf(call)), signal);
  return readReply(response, emit);
};

/** The first model on the server's list that can chat. */
export async function firstListedModel(endpoint: Endpoint, signal: AbortSignal): Promise<string | undefined> {
  const response = await send(endpoint, '/models', undefined, signal);
  const list = modelList.safeParse(parseJson(await readText(response, MAX_LIST_CHARS)));
  return list.data?.data.find(({ id }) => !/embed/i.test(id))?.id;
}

function bodyOf({
  model,
  temperature,
  thinking,
  instructions,
  history,
  prompt,
  steps,
  tools,
}: ModelCall): string {
  return JSON.stringify({
    model,
    stream: true,
    stream_options: { include_usage: true },
    temperature: temperature ?? undefined,
    reasoning_effort: thinking ?? undefined,
    messages: [
      ...(instructions ? [{ role: 'system', content: instructions }] : []),
      ...history.map(({ role, text }) => ({ role: role === 'agent' ? 'assistant' : 'user', content: text })),
      { role: 'user', content: prompt },
      ...steps.flatMap(messagesOf),
    ],
    tools: tools.length > 0 ? tools.map(functionOf) : undefined,
  });
}

function messagesOf({ text, calls, verbatim }: Step): unknown[] {
  return [
    {
      role: 'assistant',
      content: text || null,
      reasoning_content: verbatim,
      tool_calls: calls.map(({ id, name, input, signature }) => ({
        id,
        type: 'function',
        function: { name, arguments: input },
        extra_content: signature,
      })),
    },
    ...calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: result.text })),
  ];
}

function functionOf({ name, description, inputSchema }: Tool): object {
  const parameters = { properties: {}, ...inputSchema, $schema: undefined };
  return { type: 'function', function: { name, description, parameters } };
}
