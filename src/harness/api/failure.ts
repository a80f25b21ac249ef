import * as z from 'zod';
import { clip, printable } from '../../base/text.ts';
import type { Failure, Host } from '../contract.ts';
import { breakdownOf, classifyModelError } from '../model-error.ts';
import type { Endpoint } from './endpoint.ts';
import { type ApiError, parseJson } from './model.ts';

const said = z.object({
  message: z.string(),
  code: z.unknown().optional(),
  metadata: z.object({ raw: z.string(), provider_name: z.string().nullish() }).optional().catch(undefined),
});
const errorBody: z.ZodType<z.infer<typeof said>> = z.union([
  z.object({ error: said }).transform(({ error }) => error),
  z.object({ error: z.string() }).transform(({ error }) => ({ message: error })),
  said,
  z.object({ detail: z.string() }).transform(({ detail }) => ({ message: detail })),
]);

export function failureOf(error: ApiError, endpoint: Endpoint, { clock, redactor }: Host): Failure {
  const { base, vendor } = endpoint;
  const api = `The model API at ${base.origin}`;
  const quote = (text: string): string => {
    const safe = redactor.error(printable(text));
    return clip(safe.replace(/\s+/g, ' ').trim(), 500).replace(/\.$/, '');
  };

  const { headers, body } = error.response;
  if (error.response.status === undefined && body === undefined) {
    const remedy = /certificate/i.test(error.message)
      ? 'If its certificate is from an authority of your own, name that file in NODE_EXTRA_CA_CERTS.'
      : `Check that it is running and that ${vendor}_BASE_URL is right, and HTTPS_PROXY if you need one.`;
    return {
      kind: breakdownOf({ text: error.message }),
      message: `${api} ${quote(error.message)}. ${remedy}`,
    };
  }

  // An error within a stream has its status in the body, if anywhere.
  const data = read(body);
  const status = error.response.status ?? (typeof data?.code === 'number' ? data.code : undefined);
  const verdict = classifyModelError({ text: error.message, status, headers }, clock.now());

  const words = quote(data ? reasonOf(data) : error.message);
  const cause = `${api} answered ${status ?? 'with an error'}${words && `: ${words}`}.`;
  if (isBotchedCall(error)) {
    return {
      kind: 'crash',
      message: `${cause} Try again, or choose a model that is better at calling tools.`,
    };
  }
  return { ...verdict, message: `${cause} ${remedyOf(verdict.kind, words, vendor)}` };
}

/** Groq blames the request when its model writes a call that cannot be parsed, which happens at random. */
export function isBotchedCall({ response }: ApiError): boolean {
  return read(response.body)?.code === 'tool_use_failed';
}

function read(body: unknown): z.infer<typeof said> | undefined {
  return errorBody.safeParse(Array.isArray(body) ? body[0] : body).data;
}

/** OpenRouter's own message is only "Provider returned error". It quotes the provider beside that. */
function reasonOf({ message, metadata }: z.infer<typeof said>): string {
  if (!metadata) return message;
  return `${metadata.provider_name ?? message}: ${read(parseJson(metadata.raw))?.message ?? metadata.raw}`;
}

function remedyOf(kind: Failure['kind'], words: string, vendor: string): string {
  switch (kind) {
    case 'not-signed-in':
      return `It needs a valid ${vendor}_API_KEY.`;
    case 'usage-limit':
      return 'Wait for the limit to reset, or raise it with the provider.';
    case 'context-overflow':
      return "Send less, or give the model's real size in the book, as in `MODEL name context=8192`.";
    case 'refusal':
      return 'Reword the message.';
    case 'misconfigured':
      return /support.* tool|tool.choice/i.test(words)
        ? 'Choose a model that can call tools, or add `tools=off` to the MODEL line.'
        : `Check the model's name and ${vendor}_BASE_URL.`;
    default:
      return 'Try again later.';
  }
}
