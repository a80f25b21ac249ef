import { Loop } from '../../base/loop.ts';
import { topic } from '../../db/signals.ts';
import { outageRoutes } from './outage-routes.ts';
import { turnEnded } from '../../core/turns/end.ts';
import { modelOf, postponedTurns, tryNow } from '../../core/accounts/outages.ts';
import { turnResting } from '../../core/turns/transition.ts';
import type { Core, Feature } from '../feature.ts';

const modelAnswered = topic<string>('model-answered');

/** Once a model answers any turn, those that wait for it need not sit out their wait. */
export function outagesFeature(core: Core): Feature {
  const { db } = core;
  const answering = new Set<string>();
  /** Spares the usual answer a query. */
  let mayAnyWait = true;

  const loop = new Loop('Ending outages', core, async () => {
    const models = [...answering];
    answering.clear();
    mayAnyWait = false;

    const waiting = await postponedTurns(db);
    mayAnyWait ||= waiting.length > 0;
    await tryNow(
      db,
      waiting.filter((turn) => models.includes(modelOf(turn))),
    );
    return null;
  });

  db.subscribe(turnResting, () => {
    mayAnyWait = true;
  });
  db.on(turnEnded, (tx, { turn }) => {
    if (mayAnyWait && turn.state === 'answered') tx.publish(modelAnswered, modelOf(turn));
  });
  db.subscribe(modelAnswered, (model) => {
    if (model) answering.add(model);
    loop.wake();
  });

  return { routes: outageRoutes(core), stop: () => loop.stop() };
}
