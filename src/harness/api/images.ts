import { paragraphs } from '../../base/text.ts';
import type { ToolImage } from '../contract.ts';
import type { Dialogue } from './model.ts';

const LEFT_OUT = '[There was also an image, which this model cannot be shown.]';

interface Illustrated {
  text: string;
  images?: ToolImage[];
}

export function hasImages({ messages, steps }: Dialogue): boolean {
  const results = steps.flatMap(({ calls }) => calls.map(({ result }) => result));
  const steers = steps.flatMap(({ steer }) => steer ?? []);
  return [...messages, ...results, ...steers].some(({ images }) => images?.length);
}

export function withoutImages<Whole extends Dialogue>(dialogue: Whole): Whole {
  return {
    ...dialogue,
    messages: dialogue.messages.map(textOnly),
    steps: dialogue.steps.map((step) => ({
      ...step,
      steer: step.steer && textOnly(step.steer),
      calls: step.calls.map((call) => ({ ...call, result: textOnly(call.result) })),
    })),
  };
}

function textOnly<Part extends Illustrated>(part: Part): Part {
  return part.images?.length ? { ...part, text: paragraphs(part.text, LEFT_OUT), images: undefined } : part;
}
