import type { Usage } from './contract.ts';

const CHARS_PER_TOKEN = 4;

/** How much text went to the model, and came back. */
interface Traffic {
  sentChars: number;
  receivedChars: number;
}

/**
 * A provider bills a call that was cut off, but most tell its usage only at the end. What is missing is estimated, so
 * that calls which never finish still run into the ceilings.
 */
export function usageOfCutOff(reported: Usage | undefined, { sentChars, receivedChars }: Traffic): Usage {
  const { inputTokens = 0, outputTokens = 0 } = reported ?? {};

  return {
    costUsd: null,
    ...reported,
    inputTokens: inputTokens || Math.ceil(sentChars / CHARS_PER_TOKEN),
    // Anthropic begins every answer by reporting one token.
    outputTokens:
      outputTokens > 1 ? outputTokens : Math.max(outputTokens, Math.ceil(receivedChars / CHARS_PER_TOKEN)),
  };
}
