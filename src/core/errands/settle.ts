import { paragraphs } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import type { Ending } from '../turns/outcome.ts';
import { openTurnsIn } from '../turns/queries.ts';
import type { Turn } from '../turns/turn.ts';
import { type Closing, closeErrand, errandsBeside, findErrand, isOpen } from './errand.ts';
import { resume } from './sequel.ts';

type Place = Pick<Turn, 'chatId' | 'taskId'>;

const WITHDRAWN: Closing = { state: 'withdrawn', result: 'The work that it was for was stopped.' };

/**
 * Draws the consequences for its task of a locked turn's end. Returns the ids of the turns that must be cancelled.
 *
 * A cancel ends the agent's part in the task, with all that came of it. So does a delegate's failure, which no one
 * can retry. A delegate that answers has finished only if it waits for nothing more: until then its caller hears nothing.
 */
export async function settleErrands(tx: Tx, turn: Turn, ending: Ending): Promise<string[]> {
  if (turn.taskId === null || turn.parentId !== null) return [];

  const isOver = ending.state === 'cancelled' || (ending.state === 'failed' && turn.isDelegated);
  const doomed = isOver ? await withdraw(tx, turn) : [];
  const delegation = turn.isDelegated ? await findErrand(tx, turn.chatId) : undefined;

  if (delegation && isOpen(delegation) && (isOver || !(await goesOn(tx, turn)))) {
    await resume(tx, delegation, { state: ending.state, result: resultOf(ending) });
  }
  return doomed;
}

async function goesOn(tx: Tx, place: Place): Promise<boolean> {
  return (await errandsBeside(tx, place)).some(isOpen) || (await openTurnsIn(tx, place.chatId)).length > 0;
}

/** Closes all errands at and below that place first, so that the turns which are then cancelled queue no sequel. */
async function withdraw(tx: Tx, place: Place): Promise<string[]> {
  const turns = (await openTurnsIn(tx, place.chatId)).filter(({ taskId }) => taskId === place.taskId);
  // Last first, so that none becomes the head on its way out.
  const doomed = turns.map(({ id }) => id).reverse();

  for (const errand of (await errandsBeside(tx, place)).filter(isOpen)) {
    await closeErrand(tx, errand, WITHDRAWN);
    if (errand.kind === 'delegation') doomed.push(...(await withdraw(tx, { ...place, chatId: errand.id })));
  }
  return doomed;
}

function resultOf(ending: Ending): string {
  if (ending.state !== 'answered') return ending.error.message;
  return paragraphs(ending.reply || '[It said nothing.]', ending.caveat && `[${ending.caveat}]`);
}
