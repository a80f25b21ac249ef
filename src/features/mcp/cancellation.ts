import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { hashOf } from '../../core/people/credentials.ts';
import type { Database } from '../../db/database.ts';
import { type Topic, topic } from '../../db/signals.ts';

const RequestId = z.union([z.string(), z.number()]);
const Call = z.object({ method: z.literal('tools/call'), id: RequestId });
const Cancellation = z.object({
  method: z.literal('notifications/cancelled'),
  params: z.object({ requestId: RequestId }),
});

const CANCELLED = new Fault('unavailable', 'client_gone', 'The client cancelled its call.');

/**
 * Newer clients cancel a call by hanging up. Older ones send a message of its own, which may reach another node,
 * so this passes one on. Returns a signal that aborts when the call in `message` is cancelled either way.
 */
export function followCancellation(
  db: Database,
  client: string,
  message: unknown,
  hangUp: AbortSignal,
): AbortSignal {
  const topicOf = (id: string | number): Topic => topic(`mcp-cancelled ${hashOf(`${client} ${id}`)}`);

  const cancellation = Cancellation.safeParse(message).data;
  if (cancellation) db.broadcast(topicOf(cancellation.params.requestId), undefined);

  const call = Call.safeParse(message).data;
  if (!call || hangUp.aborted) return hangUp;

  const controller = new AbortController();
  const unsubscribe = db.subscribe(topicOf(call.id), () => controller.abort(CANCELLED));
  hangUp.addEventListener('abort', () => {
    unsubscribe();
    controller.abort(hangUp.reason);
  });
  return controller.signal;
}
