import type {
  LanguageModelV3Message,
  LanguageModelV3ReasoningPart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
  LanguageModelV3ToolResultOutput,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { withoutImages } from '../concessions.ts';
import { type ModelCall, parseJson, type Step } from '../model.ts';
import type { ToolResult } from '../tool.ts';

/** A piece of a reply as its package gave it, with whatever signature the provider wants to see again. */
export type Part = LanguageModelV3TextPart | LanguageModelV3ReasoningPart | LanguageModelV3ToolCallPart;

export interface Dialect {
  /** Whether a tool's result can hold an image. */
  takesImages: boolean;
  /** Marks the end of what to cache, for a provider that caches nothing unasked. */
  cacheMark?: SharedV3ProviderOptions;
  /** Whether every step must come back with its thinking, even if there was none or it is lost. */
  demandsThinking?: boolean;
}

export function promptOf(call: ModelCall, dialect: Dialect): LanguageModelV3Message[] {
  const { instructions, history, prompt, steps } = call;
  const system: LanguageModelV3Message[] = instructions ? [{ role: 'system', content: instructions }] : [];
  const earlier = history.map(({ role, text }) => said(role === 'agent' ? 'assistant' : 'user', text));
  const current = [
    said('user', prompt),
    ...steps.flatMap((step) => messagesOf(dialect.takesImages ? step : withoutImages(step), dialect)),
  ];

  // These serve the agent's other chats, this chat's next turn, and this turn's next step. The new message has a
  // context that the history will not have, so the mark for the next turn lies before it. It is on the user's last
  // message, since a mark on plain text is what every provider behind OpenRouter reads.
  const ends = [system.at(-1), earlier.at(-2), steps.length > 0 ? current.at(-1) : undefined];
  for (const message of ends) if (message) message.providerOptions = dialect.cacheMark;

  return [...system, ...earlier, ...current];
}

function said(role: 'user' | 'assistant', text: string): LanguageModelV3Message {
  return { role, content: [{ type: 'text', text }] };
}

function messagesOf(step: Step, { demandsThinking }: Dialect): LanguageModelV3Message[] {
  const parts = partsOf(step);
  return [
    { role: 'assistant', content: demandsThinking ? [{ type: 'reasoning', text: '' }, ...parts] : parts },
    {
      role: 'tool',
      content: step.calls.map(({ id, name, result }) => ({
        type: 'tool-result',
        toolCallId: id,
        toolName: name,
        output: outputOf(result),
      })),
    },
  ];
}

/** In the order in which the model gave them, where that is still known. */
function partsOf({ text, calls, verbatim }: Step): Part[] {
  const called = calls.map(
    ({ id, name, input, signature }): Part => ({
      type: 'tool-call',
      toolCallId: id,
      toolName: name,
      input: parseJson(input),
      providerOptions: signature as SharedV3ProviderOptions | undefined,
    }),
  );
  if (!Array.isArray(verbatim)) return text.trim() ? [{ type: 'text', text }, ...called] : called;

  // The tool loop may have mended a call's input since. Anthropic refuses a text that is blank.
  return (verbatim as Part[])
    .filter((part) => part.type !== 'text' || part.text.trim() !== '')
    .map((part) => (part.type === 'tool-call' ? (called.shift() ?? part) : part));
}

function outputOf({ text, isError, images = [] }: ToolResult): LanguageModelV3ToolResultOutput {
  if (images.length === 0) return { type: isError ? 'error-text' : 'text', value: text };

  const shown = images.map(({ mediaType, data }) => ({ type: 'image-data' as const, mediaType, data }));
  return { type: 'content', value: [{ type: 'text', text }, ...shown] };
}
