import type { HarnessEvent, Usage } from '../contract.ts';
import { usageOfCutOff } from '../cut-off.ts';
import type { AskModel } from './model.ts';
import { charsOfDialogue } from './room.ts';

/** Makes a client report the usage of a request that is cancelled or breaks off, too. */
export function metered(ask: AskModel): AskModel {
  return async (call, { emit, signal }) => {
    let usage: Usage | undefined;
    let receivedChars = 0;

    const listen = (event: HarnessEvent): void => {
      if (event.type === 'text' || event.type === 'thinking') receivedChars += event.text.length;
      if (event.type === 'tool-input') receivedChars += event.chars;
      if (event.type === 'usage') usage = event;
      else emit(event);
    };

    const wasSent = !signal.aborted;
    try {
      return await ask(call, { signal, emit: listen });
    } catch (error) {
      // A refusal costs nothing, but a model may think in silence until it is stopped.
      if (receivedChars > 0 || (wasSent && signal.aborted)) {
        usage = usageOfCutOff(usage, { sentChars: charsOfDialogue(call), receivedChars });
      }
      throw error;
    } finally {
      if (usage) emit({ ...usage, type: 'usage' });
    }
  };
}
