import * as z from 'zod';
import { clip, printable } from '../../base/text.ts';
import type { Failure, Host } from '../contract.ts';
import { breakdownOf, classifyModelError } from '../model-error.ts';
import type { Endpoint } from './endpoint.ts';
import type { ApiError } from './model.ts';

const said = z.object({ message: z.string(), code: z.unknown().optional() });
const errorBody = z.union([
  z.object({ error: said }).transform(({ error }) => error),
  z.object({ error: z.string() }).transform(({ error }) => ({ message: error, code: undefined })),
  said,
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
    const remedy = `Check that it is running and that ${vendor}_BASE_URL is right.`;
    return {
      kind: breakdownOf({ text: error.message }),
      message: `${api} ${quote(error.message)}. ${remedy}`,
    };
  }

  // An error within a stream has its status in the body, if anywhere.
  const { data } = errorBody.safeParse(Array.isArray(body) ? body[0] : body);
  const status = error.response.status ?? (typeof data?.code === 'number' ? data.code : undefined);
  const verdict = classifyModelError({ text: error.message, status, headers }, clock.now());

  const words = quote(data?.message ?? error.message);
  const cause = `${api} answered ${status ?? 'with an error'}${words && `: ${words}`}.`;
  return { ...verdict, message: `${cause} ${remedyOf(verdict.kind, words, vendor)}` };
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
