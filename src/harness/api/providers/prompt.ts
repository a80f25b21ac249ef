import type {
  LanguageModelV3Message,
  LanguageModelV3ReasoningPart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
  LanguageModelV3ToolResultOutput,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { messagesAfter } from '../after-step.ts';
import { type Message, type ModelCall, parseJson, type Step } from '../model.ts';
import type { ToolResult } from '../tool.ts';

/** A piece of a reply as its package gave it, with whatever signature the provider wants to see again. */
export type Part = LanguageModelV3TextPart | LanguageModelV3ReasoningPart | LanguageModelV3ToolCallPart;

export interface Dialect {
  /** Whether its package lets a tool's result hold an image. Otherwise the images follow in a message. */
  hasImageResults: boolean;
  /** Marks the end of what to cache, for a provider that caches nothing unasked. */
  cacheMark?: SharedV3ProviderOptions;
  /** Whether every step must come back with its thinking, even if there was none or it is lost. */
  demandsThinking?: boolean;
}

export function promptOf(call: ModelCall, dialect: Dialect): LanguageModelV3Message[] {
  const { instructions } = call;
  const system: LanguageModelV3Message[] = instructions ? [{ role: 'system', content: instructions }] : [];
  const messages = call.messages.map(said);
  const steps = call.steps.flatMap((step) => messagesOf(step, dialect));

  // These serve the agent's other chats, this chat's next turn, and this turn's next step. The new message has a
  // context that the history will not have, so the mark for the next turn lies before it. It is on the user's earlier
  // message, since a mark on plain text is what every provider behind OpenRouter reads.
  for (const message of [system.at(-1), messages.at(-3), steps.at(-1)]) {
    // On a whole message of results it would be copied to each, and Anthropic allows four marks.
    const end = message?.role === 'tool' ? message.content.at(-1) : message;
    if (end) end.providerOptions = dialect.cacheMark;
  }

  return [...system, ...messages, ...steps];
}

function said({ role, text, images = [] }: Message): LanguageModelV3Message {
  if (role === 'agent') return { role: 'assistant', content: [{ type: 'text', text }] };

  const files = images.map((image) => ({ type: 'file' as const, ...image }));
  return { role, content: text ? [{ type: 'text', text }, ...files] : files };
}

function messagesOf(step: Step, { demandsThinking, hasImageResults }: Dialect): LanguageModelV3Message[] {
  const parts = partsOf(step);
  return [
    { role: 'assistant', content: demandsThinking ? [{ type: 'reasoning', text: '' }, ...parts] : parts },
    {
      role: 'tool',
      content: step.calls.map(({ id, name, result }) => ({
        type: 'tool-result',
        toolCallId: id,
        toolName: name,
        output: outputOf(hasImageResults ? result : { ...result, images: [] }),
      })),
    },
    ...messagesAfter(step, { hasImageResults }).map(said),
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
