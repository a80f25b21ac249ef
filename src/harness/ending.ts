import type { Outcome } from './contract.ts';
import { failed } from './contract.ts';

type Ending = 'whole' | 'cut-off' | 'refused' | 'unstated' | 'broken';

/** Why a model stopped, in the words of each API and harness. A word that is not here is never taken for good. */
const REASONS: [Ending, RegExp][] = [
  [
    'whole',
    /^(stop|stop_sequence|end|end_turn|eos|eos_token|completed?|tool_calls?|tool_use|function_call)$/i,
  ],
  [
    'cut-off',
    /^(length|model_length|max_(output_)?tokens|model_context_window_exceeded|max_turn_requests|pause_turn)$/i,
  ],
  ['refused', /^(refusal|content_filter|safety|recitation|prohibited_content|blocklist|sensitive)$/i],
];

export function endingOf(reason: string | null | undefined): Ending {
  return reason ? (REASONS.find(([, words]) => words.test(reason))?.[0] ?? 'broken') : 'unstated';
}

/** What a turn comes to whose model stopped for that reason, for every harness. */
export function outcomeOfEnding(
  reason: string | null | undefined,
  hasSpoken: boolean,
  refusal = '',
): Outcome {
  switch (endingOf(reason)) {
    case 'whole':
      return { type: 'answered' };
    case 'cut-off':
      return hasSpoken
        ? { type: 'answered', caveat: "The reply was cut off at the model's limit. Ask it to go on." }
        : failed(
            'context-overflow',
            'The model ran out of room before it could answer. Send less, or begin a new chat.',
          );
    case 'refused':
      return failed(
        'refusal',
        `The model refused to answer${refusal && ` ("${refusal}")`}. Reword the message.`,
      );
    case 'unstated':
      return {
        type: 'answered',
        caveat: 'The model did not say that it had finished, so the reply may be incomplete.',
      };
    case 'broken':
      return failed('crash', `The model broke off before the end of its answer ("${reason}"). Try again.`);
  }
}
