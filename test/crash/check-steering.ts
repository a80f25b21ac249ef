import { ordersIn } from './project.ts';
import { groupBy, type Stored } from './stored.ts';

/**
 * A steering message has one reply: its own, or that of the turn in `seenBy`. Pilot's replies name what their model
 * calls held, so that reply must name it once, and no other may.
 */
export function* checkSteering({ turns, messages }: Stored) {
  const turnOf = new Map(turns.map((turn) => [turn.id, turn]));
  const held = messages
    .filter(({ role }) => role === 'agent')
    .flatMap(({ turnId, text }) => ordersIn(text).map((order) => ({ order, turnId })));
  const callsHolding = groupBy(held, ({ order }) => order);

  for (const { role, turnId, text } of messages) {
    const turn = turnOf.get(turnId ?? '');
    if (role !== 'user' || turn?.state !== 'answered') continue;

    const answerer = turn.seenBy ?? turn.id;
    for (const order of ordersIn(text)) {
      const holders = callsHolding(order).map((call) => call.turnId);
      if (String(holders) !== answerer) {
        yield `"${order}" counts as answered by turn ${answerer}, and the model held it for the replies of [${holders}]`;
      }
    }
  }
}
