import * as z from 'zod';
import { MAX_MESSAGES, Message, promptOf, readMessage } from './messages.ts';
import { COMMON_FIELDS, FORMAT_TYPE, readFormat, refuseUnsupported, SchemaFields } from './parameters.ts';
import type { Answer, Head, Protocol, ServerEvent, Wording } from './protocol.ts';

const Body = z.looseObject({
  ...COMMON_FIELDS,
  messages: z.array(Message).max(MAX_MESSAGES),
  response_format: z.looseObject({ type: FORMAT_TYPE, json_schema: SchemaFields.optional() }).nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
});
type Body = z.infer<typeof Body>;

export const chatCompletions: Protocol<Body> = {
  path: 'chat/completions',
  title: 'Chat Completions',
  body: Body,
  wording,

  read(body) {
    refuseUnsupported(body);
    const { messages, response_format: format } = body;
    const said = messages.map((message, at) => readMessage(message, `messages[${at}]`));

    return {
      ...promptOf(said, 'messages'),
      format: readFormat('response_format', format?.type, format?.json_schema),
    };
  },
};

function wording(body: Body, { id, model, createdAtSeconds }: Head): Wording {
  const head = { id: `chatcmpl-${id}`, created: createdAtSeconds, model };
  const includesUsage = !!body.stream_options?.include_usage;

  const chunk = (fields: object): ServerEvent => ({
    data: JSON.stringify({
      ...head,
      object: 'chat.completion.chunk',
      ...(includesUsage && { usage: null }),
      ...fields,
    }),
  });
  const delta = (delta: object, reason: string | null = null): ServerEvent =>
    chunk({ choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }] });

  return {
    whole(answer) {
      const message = { role: 'assistant', content: answer.text, refusal: null };
      return {
        ...head,
        object: 'chat.completion',
        choices: [{ index: 0, message, logprobs: null, finish_reason: finishReasonOf(answer) }],
        usage: usageOf(answer),
      };
    },
    opening: () => [delta({ role: 'assistant', content: '' })],
    delta: (content) => [delta({ content })],
    closing: (answer) => [
      delta({}, finishReasonOf(answer)),
      ...(includesUsage && answer.usage ? [chunk({ choices: [], usage: usageOf(answer) })] : []),
      { data: '[DONE]' },
    ],
    failure: (error) => [{ data: JSON.stringify(error) }],
  };
}

/** "length" is the protocol's one word for a reply that is not whole. */
function finishReasonOf({ isWhole }: Answer): string {
  return isWhole ? 'stop' : 'length';
}

function usageOf({ usage }: Answer): object | undefined {
  return (
    usage && {
      prompt_tokens: usage.inputTokens,
      prompt_tokens_details: { cached_tokens: usage.cachedTokens },
      completion_tokens: usage.outputTokens,
      total_tokens: usage.inputTokens + usage.outputTokens,
    }
  );
}
