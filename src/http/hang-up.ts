import { Fault } from '../base/errors.ts';
import type { HttpContext } from './route.ts';

const HUNG_UP = new Fault('unavailable', 'client_gone', 'The client hung up before the reply.');

export function hangUpOf(c: HttpContext): AbortSignal {
  const controller = new AbortController();
  const { outgoing } = c.env;

  if (outgoing.destroyed) controller.abort(HUNG_UP);
  else outgoing.once('close', () => controller.abort(HUNG_UP));
  return controller.signal;
}
