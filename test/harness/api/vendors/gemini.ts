import { sse } from '../agent.ts';
import { hasBareArray, IMAGE, type Json, objectsOf, SIGNATURE, THOUGHT, type Vendor } from './vendor.ts';

const STATUSES: Record<number, string> = { 404: 'NOT_FOUND', 429: 'RESOURCE_EXHAUSTED' };
const UNKNOWN_KEYWORDS = ['$ref', '$schema', 'additionalProperties', 'const'];

export const gemini: Vendor = {
  name: 'Gemini',
  model: 'gemini/gemini-3-flash',
  env: (url) => ({ GEMINI_BASE_URL: `${url}/v1beta`, GEMINI_API_KEY: 'dummy' }),
  path: /^\/v1beta\/models\/gemini-3-flash:streamGenerateContent\?alt=sse$/,

  error: (code, message) => ({
    status: code,
    body: { error: { code, message, status: STATUSES[code] ?? 'INVALID_ARGUMENT' } },
  }),

  refusalOf({ tools, contents }) {
    for (const [index, { parameters = {} }] of (tools?.[0].functionDeclarations ?? []).entries()) {
      const place = `tools[0].function_declarations[${index}].parameters`;
      const unknown = UNKNOWN_KEYWORDS.find((key) => objectsOf(parameters).some((part) => key in part));
      if (unknown) {
        return this.error(
          400,
          `Invalid JSON payload received. Unknown name "${unknown}" at '${place}': Cannot find field.`,
        );
      }
      if (hasBareArray(parameters))
        return this.error(400, `* GenerateContentRequest.${place}.items: missing field.`);
    }

    const firstCalls = contents.flatMap(
      ({ parts }: Json) => parts.find((part: Json) => part.functionCall) ?? [],
    );
    if (firstCalls.some(({ thoughtSignature }: Json) => !thoughtSignature)) {
      return this.error(400, 'Function call is missing a thought_signature in functionCall parts.');
    }
  },

  stream(reply) {
    const parts =
      typeof reply === 'string'
        ? [{ text: reply }]
        : reply.map(({ name, input }, index) => ({
            functionCall: { name, args: input },
            thoughtSignature: index === 0 ? SIGNATURE : undefined,
          }));
    const usageMetadata = {
      promptTokenCount: 100,
      cachedContentTokenCount: 40,
      candidatesTokenCount: 10,
      thoughtsTokenCount: 20,
      totalTokenCount: 130,
    };

    return sse(
      { candidates: [{ content: { role: 'model', parts: [{ text: THOUGHT, thought: true }] } }] },
      { candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata },
    );
  },

  expected: {
    thinkingHigh: { generationConfig: { thinkingConfig: { thinkingLevel: 'high', includeThoughts: true } } },
    thought: { thoughtSignature: SIGNATURE },
    image: { inlineData: { mimeType: 'image/png', data: IMAGE.data } },
  },
};
