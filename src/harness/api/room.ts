import { clip, count } from '../../base/text.ts';
import type { Dialogue, Message, Step } from './model.ts';
import type { ToolResult } from './tool.ts';

/** On the low side, which leaves room for the answer. */
const CHARS_PER_TOKEN = 3;
const MAX_RESULT_CHARS = 50_000;
const MIN_ROOM_CHARS = 2000;
/** A provider scales a picture down to some 1,600 tokens. */
const IMAGE_CHARS = 1600 * CHARS_PER_TOKEN;
const DROPPED = '[Dropped to save room. Call the tool again if you need this.]';

/** How many characters the window has left for the calls of a turn and their results. */
export function roomForSteps(dialogue: Dialogue, windowTokens: number): number {
  const taken = charsOfDialogue({ ...dialogue, steps: [] });
  return Math.max(windowTokens * CHARS_PER_TOKEN - taken, MIN_ROOM_CHARS);
}

export function charsOfDialogue({ instructions, messages, tools, steps }: Dialogue): number {
  const sizes = [...messages.map(charsOf), ...steps.map(sizeOf)];
  return sizes.reduce((sum, size) => sum + size, instructions.length + JSON.stringify(tools).length);
}

/** For each result of a step with that many calls. */
export function resultChars(room: number, calls: number): number {
  return Math.min(MAX_RESULT_CHARS, Math.floor(room / (calls + 1)));
}

export function cut(result: ToolResult, maxChars: number): ToolResult {
  const { text } = result;
  if (text.length <= maxChars) return { ...result, text: text || '(empty)' };
  return { ...result, text: `${clip(text, maxChars)}\n[Cut from ${count(text.length, 'character')}.]` };
}

/** Hollows out the oldest steps, so that the model still sees what it did, and all of its newest results. */
export function fitted(steps: Step[], room: number): Step[] {
  const size = steps.reduce((sum, step) => sum + sizeOf(step), 0);
  if (size <= room) return steps;

  // More than is needed, since each change to an earlier step costs the provider's cache of all that follows it.
  let excess = size - room * 0.75;

  return steps.map((step, index) => {
    if (excess <= 0 || index === steps.length - 1) return withoutSignedThinking(step);

    const hollow = { text: clip(step.text, 200), calls: step.calls.map(hollowed), steer: step.steer };
    excess -= sizeOf(step) - sizeOf(hollow);
    return hollow;
  });
}

/** Signed thinking is valid only after the very messages that it followed. */
function withoutSignedThinking(step: Step): Step {
  return Array.isArray(step.verbatim) ? { ...step, verbatim: undefined } : step;
}

function hollowed(call: Step['calls'][number]): Step['calls'][number] {
  const { input, result } = call;
  const isSmall = result.text.length <= DROPPED.length && !result.images?.length;
  return {
    ...call,
    input: input.length > 200 ? '{}' : input,
    result: isSmall ? result : { text: DROPPED, isError: result.isError },
  };
}

function sizeOf({ text, calls, steer }: Step): number {
  const said = text.length + (steer ? charsOf(steer) : 0);
  return calls.reduce((sum, { input, result }) => sum + input.length + charsOf(result), said);
}

function charsOf({ text, images = [] }: Message | ToolResult): number {
  return text.length + images.length * IMAGE_CHARS;
}
