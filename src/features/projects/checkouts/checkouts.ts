import { existsSync, renameSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Fault } from '../../../base/errors.ts';
import type { Core } from '../../../core/core.ts';
import type { Turn } from '../../../core/turns/turn.ts';
import { type Change, changesIn } from '../changes/change.ts';
import { type Harvested, harvest } from '../changes/harvest.ts';
import { reassess } from '../changes/summary.ts';
import { type Project, pathOf } from '../folder.ts';
import type { Repositories } from '../git/repositories.ts';
import type { Base } from '../git/repository.ts';
import { Checkout, checkoutsOf } from './checkout.ts';
import { FileIndex } from './file-index.ts';
import { type Followed, follow } from './follow.ts';
import { isTidy } from './inspect.ts';
import { makeCheckout } from './make.ts';
import { type CheckoutRow, dropUnused, noteUse, updateCheckout } from './record.ts';
import { mirrorSource } from './refs.ts';

/** A checkout as a turn finds it. */
export interface Ready extends Followed, Harvested {
  checkout: Checkout;
  base: Base;
  changes: Change[];
  /** Set if it was made just now, to why any submodule is missing. */
  made?: string[];
}

/** Makes checkouts, keeps them fresh, records their work and clears them away. */
export class Checkouts {
  constructor(
    private readonly core: Core,
    private readonly repositories: Repositories,
  ) {}

  of(project: Project, turn: Turn): Checkout {
    return this.at(project, join(checkoutsOf(turn), project.name));
  }

  at(project: Project, path: string): Checkout {
    return new Checkout(this.repositories.of(project), project.agent.workspace, path);
  }

  /** A link in its place counts, so that the agent is told what is wrong with it. */
  isMade(project: Project, turn: Turn): boolean {
    const { workspace, path } = this.of(project, turn);
    return existsSync(join(workspace, path));
  }

  /** A clone under `projects/`, as all chats once shared. Its work is recorded, and it is never changed or removed. */
  sharedClone(project: Project): Checkout | undefined {
    const clone = this.at(project, pathOf(project));
    try {
      return clone.has('.git', 'objects') ? clone : undefined;
    } catch {
      return undefined; // It is a link, and so no clone of ours.
    }
  }

  async prepare(project: Project, turn: Turn): Promise<Ready> {
    const { db, log } = this.core;
    const checkout = this.of(project, turn);
    const shared = this.sharedClone(project);
    await db.write(async (tx) => {
      for (const it of shared ? [checkout, shared] : [checkout]) await noteUse(tx, project, it);
    });

    return this.repositories.alone(checkout.repository, async () => {
      await reassess(db, checkout.repository, project);
      if (shared) {
        await harvest(db, project, shared).catch((error) =>
          log.warn(`${shared.path} could not be read`, error),
        );
      }

      let ready = await this.#refresh(project, checkout);
      if (ready.isStuck && (await isDisposable(checkout, ready))) {
        await remove(checkout, async (moveAway) => moveAway());
        ready = await this.#refresh(project, checkout);
      }
      // Only now, so that what a crash left behind was credited to the turn that did it.
      await db.write((tx) => updateCheckout(tx, checkout, { turnId: turn.id, chatId: turn.replyChatId }));
      return ready;
    });
  }

  /** Records the turn's work so far. Returns the branches that could not be made changes. */
  record(project: Project, turn: Turn): Promise<string[]> {
    return this.recordAt(project, this.of(project, turn).path);
  }

  recordAt(project: Project, path: string): Promise<string[]> {
    const checkout = this.at(project, path);

    return this.repositories.alone(checkout.repository, async () => {
      if (!checkout.has('.git')) return [];
      const { inspection, seen } = await harvest(this.core.db, project, checkout);
      return [...inspection.unreadable, ...[...inspection.branches.keys()].filter((name) => !seen.has(name))];
    });
  }

  edit<Result>(project: Project, turn: Turn, work: (checkout: Checkout) => Promise<Result>): Promise<Result> {
    const checkout = this.of(project, turn);
    return this.repositories.alone(checkout.repository, () => work(checkout));
  }

  /** Removes an idle checkout, unless it holds work that is nowhere else or a turn has just come for it. */
  clear(project: Project, row: CheckoutRow): Promise<void> {
    const { db } = this.core;
    const checkout = this.at(project, row.path);

    return this.repositories.alone(checkout.repository, async () => {
      if (row.path === pathOf(project)) return;
      if (!checkout.has()) return void (await db.write((tx) => dropUnused(tx, row)));
      if (!(await isDisposable(checkout, await harvest(db, project, checkout)))) return;

      // The row's lock holds back a turn on another node until the folder is gone.
      await remove(checkout, (moveAway) =>
        db.write(async (tx) => void ((await dropUnused(tx, row)) && moveAway())),
      );
    });
  }

  async #refresh(project: Project, checkout: Checkout): Promise<Ready> {
    const { db } = this.core;
    const base = await checkout.repository.base();

    let made: string[] | undefined;
    if (!checkout.has()) {
      await db.write((tx) => updateCheckout(tx, checkout, { branches: new Map(), isSetUp: 0 }));
      made = await makeCheckout(checkout, base);
    } else if (!checkout.has('.git', 'HEAD')) {
      const message = `${checkout.path} has lost its .git folder. Rename or remove it, and the next turn makes another.`;
      throw new Fault('conflict', 'not_a_checkout', message);
    }

    const harvested = await harvest(db, project, checkout);
    const changes = await changesIn(db, project);
    const lost = await mirrorSource(checkout);
    const followed = await follow(checkout, base, changes, { ...harvested, lost });
    await db.write((tx) => updateCheckout(tx, checkout, { branches: followed.branches }));
    return { ...harvested, ...followed, checkout, base, changes, made };
  }
}

async function isDisposable(checkout: Checkout, { inspection, seen }: Harvested): Promise<boolean> {
  return seen.size === inspection.branches.size && (await isTidy(checkout, inspection));
}

/** It is moved out of the workspace first, so that it goes at once and nothing can change it while it is deleted. */
async function remove(checkout: Checkout, decide: (moveAway: () => void) => Promise<void>): Promise<void> {
  await checkout.repository.withScratch((scratch) =>
    decide(() => checkout.has() && renameSync(checkout.absolute(), join(scratch, 'checkout'))),
  );
  await new FileIndex(checkout).remove();
  // The folder above stays if it holds another project.
  await Promise.allSettled([rmdir(dirname(checkout.absolute()))]);
}
