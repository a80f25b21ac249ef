import { clip, count, paragraphs } from '../../base/text.ts';
import { failed, type Outcome, type SessionSpec, type TurnRequest } from '../contract.ts';
import { endingOf, outcomeOfEnding } from '../ending.ts';
import { promptOf } from '../prompt.ts';
import { Reply as Speech } from '../reply.ts';
import { type Dialogue, parseJson, type Reply, type Step, type ToolCall } from './model.ts';
import type { Tool, ToolContext } from './tool.ts';

const MAX_STEPS = 100;
const DEFAULT_CONTEXT_TOKENS = 128_000;
/** On the low side, which leaves room for the tools' schemas and the answer. */
const CHARS_PER_TOKEN = 3;
const MAX_RESULT_CHARS = 50_000;
const MIN_ROOM_CHARS = 2000;
const DROPPED = '[Dropped to save room. Call the tool again if you need this.]';

const REMINDER = '[You have not answered yet. When you are done with tools, write your final message.]';

type Ask = (dialogue: Dialogue, emit: TurnRequest['emit']) => Promise<Reply>;

/** Asks the model and runs the tools that it calls, until it answers. */
export async function runToolLoop(
  ask: Ask,
  tools: Tool[],
  spec: SessionSpec,
  request: TurnRequest,
): Promise<Outcome> {
  const dialogue: Dialogue = {
    instructions: spec.instructions,
    history: request.history,
    prompt: promptOf({ history: [], context: request.context, text: request.text }),
    tools,
    steps: [],
  };
  const speech = new Speech(request.emit);
  let isReminded = false;

  while (dialogue.steps.length < MAX_STEPS) {
    const messageId = String(dialogue.steps.length);
    const reply = await ask(dialogue, (event) =>
      event.type === 'text' ? speech.add(messageId, event.text) : request.emit(event),
    );

    const ending = endingOf(reply.stopReason);
    const hasSpoken = reply.text.trim() !== '';
    if (reply.calls.length === 0 || ending === 'refused' || ending === 'broken') {
      const last = dialogue.steps.at(-1)?.calls.at(-1);
      if (hasSpoken || ending !== 'whole' || !last || isReminded) {
        return outcomeOfEnding(reply.stopReason, hasSpoken, clip(reply.text, 300));
      }

      // In the last result, since strict templates refuse a user's message straight after one.
      last.result = { ...last.result, text: paragraphs(last.result.text, REMINDER) };
      isReminded = true;
      continue;
    }

    const room = roomForSteps(dialogue, spec);
    const maxResultChars = Math.min(MAX_RESULT_CHARS, Math.floor(room / (reply.calls.length + 1)));
    const context = { spec, request, maxResultChars };

    request.signal.throwIfAborted();
    const calls = await Promise.all(reply.calls.map((call) => runCall(call, tools, context)));
    request.signal.throwIfAborted();

    dialogue.steps = fitted([...dialogue.steps, { text: reply.text, verbatim: reply.verbatim, calls }], room);
  }

  // Not worth a retry, which would only spend as much again.
  return failed(
    'misconfigured',
    `The model called tools ${MAX_STEPS} times over without answering. Ask for less at once, or choose a stronger model.`,
  );
}

async function runCall(call: ToolCall, tools: Tool[], context: ToolContext): Promise<Step['calls'][number]> {
  // Servers refuse a conversation with broken JSON in it, even their own model's.
  const refuse = (text: string): Step['calls'][number] => ({
    ...call,
    input: '{}',
    result: { text, isError: true },
  });

  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return refuse(`There is no tool named "${call.name}".`);

  const json = call.input.trim() || '{}';
  const input = parseJson(json);
  if (input === undefined) return refuse('The arguments were cut off or are not JSON. Call the tool again.');

  const { text, isError } = await tool.call(input, context);
  const limit = context.maxResultChars;
  const shown =
    text.length > limit ? `${clip(text, limit)}\n[Cut from ${count(text.length, 'character')}.]` : text;
  return { ...call, input: json, result: { text: shown || '(empty)', isError } };
}

function roomForSteps({ instructions, history, prompt }: Dialogue, { model }: SessionSpec): number {
  const taken = history.reduce((sum, { text }) => sum + text.length, instructions.length + prompt.length);
  return Math.max((model.contextTokens ?? DEFAULT_CONTEXT_TOKENS) * CHARS_PER_TOKEN - taken, MIN_ROOM_CHARS);
}

/** Hollows out the oldest steps, so that the model still sees what it did, and all of its newest results. */
function fitted(steps: Step[], room: number): Step[] {
  let excess = steps.reduce((sum, step) => sum + sizeOf(step), 0) - room;
  if (excess <= 0) return steps;

  return steps.map((step, index) => {
    // Anthropic's signed blocks are valid only after the very messages that they followed.
    if (excess <= 0 || index === steps.length - 1) {
      return Array.isArray(step.verbatim) ? { text: step.text, calls: step.calls } : step;
    }

    const hollow = { text: clip(step.text, 200), calls: step.calls.map(hollowed) };
    excess -= sizeOf(step) - sizeOf(hollow);
    return hollow;
  });
}

function hollowed(call: Step['calls'][number]): Step['calls'][number] {
  const { input, result } = call;
  return {
    ...call,
    input: input.length > 200 ? '{}' : input,
    result: result.text.length > DROPPED.length ? { ...result, text: DROPPED } : result,
  };
}

function sizeOf({ text, calls }: Step): number {
  return calls.reduce((sum, { input, result }) => sum + input.length + result.text.length, text.length);
}
