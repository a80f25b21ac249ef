import { paragraphs } from '../../base/text.ts';

/** What the scripted model is told. */
export interface Cue {
  text: string;
  /** What the server sent along with the message, such as the agent's memory. */
  context: string;
  instructions: string;
  tools: string[];
  /** Of the tools called so far in this turn. */
  results: string[];
}

export interface Line {
  text: string;
  call?: { name: string; input: object };
}

export interface Scene {
  prompt: string;
  /** Whether the Guide offers it. Its book has a button for each that it does. */
  isOffered: boolean;
  /** The tool that an agent must have to play it. */
  needs?: string;
  /** All but the last call a tool. */
  lines: ((cue: Cue) => Line)[];
}

export const LABEL = '*Scripted reply: no model was called.*';

export function say(...parts: string[]): Line {
  return { text: paragraphs(...parts) };
}

export function code(language: string, text: string): string {
  return `\`\`\`${language}\n${text.trim()}\n\`\`\``;
}

export function lastResult({ results }: Cue): string {
  return results.at(-1) ?? '';
}
