import { paragraphs } from '../../base/text.ts';
import type { ToolImage } from '../contract.ts';
import type { Dialogue, Message, Step } from './model.ts';

const LEFT_OUT = '[There was also an image, which this model cannot be shown.]';

interface Illustrated {
  text: string;
  images?: ToolImage[];
}

/** The images of a step's results as messages to follow it, for a protocol in which a result holds text alone. */
export function imagesAfter({ calls }: Step): Message[] {
  const images = calls.flatMap(({ result }) => result.images ?? []);
  if (images.length === 0) return [];

  return [
    // Strict templates refuse a user's message straight after a result.
    { role: 'agent', text: 'The results have images.' },
    { role: 'user', text: '[No person wrote this. These are the images of the tool results above.]', images },
  ];
}

export function hasImages({ messages, steps }: Dialogue): boolean {
  const results = steps.flatMap(({ calls }) => calls.map(({ result }) => result));
  return [...messages, ...results].some(({ images }) => images?.length);
}

export function withoutImages<Whole extends Dialogue>(dialogue: Whole): Whole {
  return {
    ...dialogue,
    messages: dialogue.messages.map(textOnly),
    steps: dialogue.steps.map((step) => ({
      ...step,
      calls: step.calls.map((call) => ({ ...call, result: textOnly(call.result) })),
    })),
  };
}

function textOnly<Part extends Illustrated>(part: Part): Part {
  return part.images?.length ? { ...part, text: paragraphs(part.text, LEFT_OUT), images: undefined } : part;
}
