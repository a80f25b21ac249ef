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
/** In a row. Each may have cost all the output that the model can give. */
const MAX_BROKEN_STEPS = 3;

/** A plain `length` is not among them, since it may mean the window as well. */
const OUTPUT_LIMIT = /^max_(output_)?tokens$/i;

const REMINDER = '[You have not answered yet. When you are done with tools, write your final message.]';

const CUT_OFF = 'You reached your limit of output before the end of this call, so it was not made.';
const NOT_JSON =
  'The arguments are not JSON, so the call was not made. You may have reached your limit of output.';
const SEND_LESS = 'A call that was too long will be cut off again: do the work in several smaller ones.';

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
  let brokenSteps = 0;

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

    const flaws = reply.calls.map((call) => flawOf(call, reply));
    brokenSteps = flaws.every(Boolean) ? brokenSteps + 1 : 0;
    if (brokenSteps === MAX_BROKEN_STEPS) {
      const cause =
        ending === 'cut-off' ? 'was cut off at its limit of output' : 'was cut off or was not JSON';
      const message = `The model's tool call ${cause}, ${MAX_BROKEN_STEPS} times in a row. Ask for less at once, or choose a stronger model.`;
      return failed('misconfigured', message);
    }

    const context = { spec, request, maxResultChars: resultChars(room, reply.calls.length) };

    request.signal.throwIfAborted();
    const calls = await Promise.all(
      reply.calls.map((call, index) => runCall(call, flaws[index], tools, context)),
    );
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

/** What to tell the model of a call whose arguments cannot be read. */
function flawOf(call: ToolCall, { calls, stopReason }: Reply): string | undefined {
  const isLastWord = call === calls.at(-1) && endingOf(stopReason) === 'cut-off';
  // No arguments at all are a whole call, unless the reply was cut off there.
  const isWhole = call.input.trim() === '' ? !isLastWord : parseJson(call.input) !== undefined;
  return isWhole ? undefined : `${isLastWord ? CUT_OFF : NOT_JSON} ${SEND_LESS}`;
}

async function runCall(
  call: ToolCall,
  flaw: string | undefined,
  tools: Tool[],
  context: ToolContext,
): Promise<Step['calls'][number]> {
  // Servers refuse a conversation with broken JSON in it, even their own model's.
  const refuse = (text: string): Step['calls'][number] => ({
    ...call,
    input: '{}',
    result: { text, isError: true },
  });

  if (flaw) return refuse(flaw);

  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return refuse(`There is no tool named "${call.name}".`);

  const json = call.input.trim() || '{}';
  const result = await tool.call(parseJson(json), context);
  return { ...call, input: json, result: cut(result, context.maxResultChars) };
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
