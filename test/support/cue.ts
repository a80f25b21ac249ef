/** A promise that the test resolves when it chooses: a model that answers on cue. */
export function cue<Value = string>() {
  let give!: (value: Value) => void;
  const promise = new Promise<Value>((resolve) => {
    give = resolve;
  });
  return { promise, give };
}

export const never = () => new Promise<never>(() => {});

/** The message as it was typed: what follows the context in the model's prompt. */
export const typed = ({ prompt }: { prompt: string }) => prompt.split('</context>\n\n').at(-1) ?? '';

/** Streams the text, and then gives the rest of the answer, or by default stalls. */
export function saying<Answer = never>(
  request: { say(text: string): void },
  text: string,
  rest: Answer | Promise<Answer> = never(),
) {
  request.say(text);
  return rest;
}
