import { hash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';

export type Random = ReturnType<typeof seeded>;

/** The seed fixes which faults come and how long each lasts. What they land on is up to the machine. */
export function seeded(seed: number) {
  let draws = 0;
  const next = () => hash('sha256', `${seed} ${draws++}`, 'buffer').readUInt32BE() / 2 ** 32;

  return {
    next,
    pick: <Item>(items: readonly Item[]) => items[Math.floor(next() * items.length)] as Item,
    pause: (fromMs: number, toMs: number) => delay(fromMs + next() * (toMs - fromMs)),
  };
}
