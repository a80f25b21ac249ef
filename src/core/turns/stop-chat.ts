import type { Tx } from '../../db/database.ts';
import { openErrands } from '../errands/errand.ts';
import { cancel, stopWork } from './end.ts';
import { openTurnsIn } from './queries.ts';
import type { TurnError } from './turn.ts';

/** Cancels a chat's turns, and all that they handed over or asked. Says whether there was anything to stop. */
export async function stopChat(tx: Tx, chatId: string, error?: TurnError): Promise<boolean> {
  const turns = await openTurnsIn(tx, chatId);
  // Last first, so that none begins on its way out.
  for (const { id } of turns.toReversed()) await cancel(tx, id, error);

  const errands = await openErrands(tx, { chatId });
  for (const { taskId } of errands) await stopWork(tx, taskId, error);
  return turns.length + errands.length > 0;
}
