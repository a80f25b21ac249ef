import { SECOND_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import type { Target } from '../../harness/contract.ts';
import { accountOf, type Harnesses, NO_HARNESS } from '../../harness/harnesses.ts';
import type { Agents } from '../agents/agents.ts';
import { ANY_HARNESS, type Hold, type Holds, holdsChanged } from './holds.ts';

const PROBE_INTERVAL_MS = 30 * SECOND_MS;

interface KeeperDeps extends StoreDeps {
  agents: Agents;
  harnesses: Harnesses;
  holds: Holds;
}

/** Finds the default harness, and ends holds: at their time, or when a probe passes. `onRound` may then claim. */
export function holdKeeper(deps: KeeperDeps, onRound: () => void): Loop {
  const { db, holds } = deps;

  let timed: Hold[] = [];

  return new Loop('Checking the harnesses', deps, async () => {
    await keepDefault(deps);
    if (db.dialect === 'postgres') await probeAhead(deps);
    for (const hold of holds.active()) {
      if (hold.until === null && hold.account !== ANY_HARNESS && (await isMended(deps, hold))) {
        await holds.lift(hold);
      }
    }
    onRound();

    // A hold runs out with no write, so nothing else would tell the pages that show it.
    if (timed.some(({ until }) => until !== null && until <= db.now())) db.broadcast(holdsChanged, undefined);
    timed = holds.active().filter(({ until }) => until !== null);

    // A timer does not count the time that the machine sleeps, so even a known end is approached in steps.
    const waits = holds
      .active()
      .map(({ until }) => Math.min(PROBE_INTERVAL_MS, (until ?? Number.POSITIVE_INFINITY) - db.now()));
    return waits.length > 0 ? Math.min(...waits) : null;
  });
}

async function keepDefault({ db, harnesses, holds }: KeeperDeps): Promise<void> {
  const target = await harnesses.detect();
  const hold = holds.on(ANY_HARNESS);

  if (target && hold) await holds.lift(hold);
  if (target || hold) return;

  const failure = { kind: 'not-installed', message: NO_HARNESS } as const;
  await db.write((tx) => holds.place(tx, { account: ANY_HARNESS, failure, foundBy: 'probe', turn: null }));
  await holds.mirror.fresh();
}

/**
 * Holds each harness in use that does not work, before a turn finds that out. Among several nodes, one must know what
 * it lacks before it claims, and leave those turns to the others.
 */
export async function probeAhead(deps: KeeperDeps): Promise<void> {
  const { db, harnesses, holds } = deps;

  for (const [account, target] of targetsInUse(deps)) {
    const probe = holds.on(account) ? undefined : await harnesses.probe(target);
    if (!probe || probe.usable) continue;
    await db.write((tx) =>
      holds.place(tx, { account, failure: probe.failure, foundBy: 'probe', turn: null }),
    );
  }
  await holds.mirror.fresh();
}

/** A hold on a harness that no book names any more is over too. */
async function isMended(deps: KeeperDeps, { account }: Hold): Promise<boolean> {
  const target = targetsInUse(deps).get(account);
  return !target || (await deps.harnesses.probe(target)).usable;
}

function targetsInUse({ agents, harnesses }: KeeperDeps): Map<string, Target> {
  const targets = agents.list().flatMap(({ definition }) => harnesses.lineupOf(definition));
  return new Map(targets.map((target) => [accountOf(target), target]));
}
