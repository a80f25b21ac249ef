import { clip, paragraphs } from '../../base/text.ts';
import { failed, type Outcome, type SessionSpec, type TurnRequest } from '../contract.ts';
import { endingOf, outcomeOfEnding } from '../ending.ts';
import { promptOf } from '../prompt.ts';
import { Reply as Speech } from '../reply.ts';
import { alternating, joined } from './history.ts';
import { type Dialogue, parseJson, type Reply, type Step, type ToolCall } from './model.ts';
import { cut, fitted, resultChars, roomForSteps } from './room.ts';
import type { Tool, ToolContext } from './tool.ts';

const MAX_STEPS = 100;

/** A plain `length` is not among them, since it may mean the window as well. */
const OUTPUT_LIMIT = /^max_(output_)?tokens$/i;

const REMINDER = '[You have not answered yet. When you are done with tools, write your final message.]';

type Ask = (dialogue: Dialogue, emit: TurnRequest['emit']) => Promise<Reply>;

/** Asks the model and runs the tools that it calls, until it answers. */
export async function runToolLoop(
  ask: Ask,
  tools: Tool[],
  spec: SessionSpec,
  request: TurnRequest,
  windowTokens: number,
): Promise<Outcome> {
  const prompt = promptOf({ history: [], context: request.context, text: request.text });
  const dialogue: Dialogue = {
    instructions: spec.instructions,
    messages: [...alternating(request.history), { role: 'user', text: prompt, images: request.images }],
    tools,
    steps: [],
    format: request.format,
  };
  const room = roomForSteps(dialogue, windowTokens);
  dialogue.steps = resumed(request, room);

  const speech = new Speech(request.emit);
  let isReminded = false;

  for (let step = 0; step < MAX_STEPS; step++) {
    if (!(await request.mayCallModel())) return { type: 'aborted' };

    const latest = dialogue.steps.at(-1);
    if (latest) latest.steer ??= await steerOf(request);

    const messageId = String(step);
    const reply = await ask(dialogue, (event) =>
      event.type === 'text' ? speech.add(messageId, event.text) : request.emit(event),
    );

    const ending = endingOf(reply.stopReason);
    const hasSpoken = reply.text.trim() !== '';
    if (reply.calls.length === 0 || ending === 'refused' || ending === 'broken') {
      if (!hasSpoken && OUTPUT_LIMIT.test(reply.stopReason ?? '')) {
        // Unlike an overflow, it is not worth a retry with less history, which would be billed in full again.
        const message =
          'The model thought until it reached its limit of output, and gave no answer. Lower THINKING, or ask for less at once.';
        return failed('misconfigured', message);
      }

      const last = latest?.calls.at(-1);
      if (hasSpoken || ending !== 'whole' || !last || isReminded) {
        return outcomeOfEnding(reply.stopReason, hasSpoken, clip(reply.text, 300));
      }

      // In the last result, since strict templates refuse a user's message straight after one.
      last.result = { ...last.result, text: paragraphs(last.result.text, REMINDER) };
      isReminded = true;
      continue;
    }

    const context = { spec, request, maxResultChars: resultChars(room, reply.calls.length) };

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

async function steerOf({ steering }: TurnRequest): Promise<Step['steer']> {
  const steers = (await steering?.take()) ?? [];
  for (const steer of steers) steer.confirm();
  return steers.length > 0 ? joined(steers) : undefined;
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

  return { ...call, input: json, result: cut(await tool.call(input, context), context.maxResultChars) };
}

/** The calls that earlier attempts finished, as steps of this one. */
function resumed({ finishedCalls = [] }: TurnRequest, room: number): Step[] {
  const steps = finishedCalls.map(({ name, input, text, isError }, index): Step => {
    // Mistral takes no other id than one of nine letters and digits.
    const id = `done${String(index).padStart(5, '0')}`;
    const result = cut({ text, isError }, resultChars(room, 1));
    const json = JSON.stringify(input instanceof Object ? input : {});
    return { text: '', calls: [{ id, name, input: json, result }] };
  });
  return fitted(steps, room);
}
