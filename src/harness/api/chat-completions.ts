import { chatContentOf } from '../prompt.ts';
import { messagesAfter } from './after-step.ts';
import { readReply } from './chat-stream.ts';
import { send } from './http.ts';
import type { AskModel, Message, ModelCall, Step } from './model.ts';
import { shaped } from './schema.ts';
import type { Tool } from './tool.ts';

// This path is ours because a package adds milliseconds to each turn: see docs/benchmarks.md.

/** What Google documents for a call whose own signature is not to be had, such as one of an earlier attempt. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };

export const askChatCompletions: AskModel = async (call, { emit, signal }) =>
  readReply(await send(call, '/chat/completions', bodyOf(call), signal), emit);

export function functionOf({ name, description, inputSchema }: Tool): object {
  return { type: 'function', function: { name, description, parameters: shaped(inputSchema) } };
}

function bodyOf(call: ModelCall): object {
  const { model, instructions, temperature, thinking, steps, tools, echoesReasoning, endpoint } = call;
  const isGiven = steps.some(({ verbatim }) => verbatim !== undefined);
  const isEchoed = echoesReasoning === 'if-given' ? isGiven : echoesReasoning === 'always';
  const isGoogle = endpoint.base.hostname.endsWith('.googleapis.com');

  return {
    model,
    stream: true,
    stream_options: { include_usage: true },
    temperature: temperature ?? undefined,
    reasoning_effort: thinking ?? undefined,
    messages: [
      ...(instructions ? [{ role: 'system', content: instructions }] : []),
      ...call.messages.map((message) => said(message, echoesReasoning === 'always')),
      ...steps.flatMap((step) => messagesOf(step, isEchoed, isGoogle)),
    ],
    tools: tools.length > 0 ? tools.map(functionOf) : undefined,
    response_format: call.format && responseFormatOf(call.format),
  };
}

function responseFormatOf({ schema, isStrict }: NonNullable<ModelCall['format']>): object {
  if (!schema) return { type: 'json_object' };
  return { type: 'json_schema', json_schema: { name: 'reply', schema, strict: isStrict } };
}

function said({ role, text, images }: Message, isEchoed: boolean): object {
  if (role === 'agent') {
    return { role: 'assistant', content: text, reasoning_content: isEchoed ? '' : undefined };
  }
  return { role, content: chatContentOf(text, images) };
}

function messagesOf(step: Step, isEchoed: boolean, isGoogle: boolean): object[] {
  const { text, calls, verbatim } = step;

  return [
    {
      role: 'assistant',
      content: text || null,
      reasoning_content: isEchoed ? (verbatim ?? '') : undefined,
      tool_calls: calls.map(({ id, name, input, signature }, index) => ({
        id,
        type: 'function',
        function: { name, arguments: input },
        extra_content: signature ?? (isGoogle && index === 0 ? UNSIGNED : undefined),
      })),
    },
    ...calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: result.text })),
    ...messagesAfter(step).map((message) => said(message, isEchoed)),
  ];
}
