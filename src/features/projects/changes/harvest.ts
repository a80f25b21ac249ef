import { isDeepStrictEqual } from 'node:util';
import { newId } from '../../../base/id.ts';
import type { Database, Tx } from '../../../db/database.ts';
import type { Checkout } from '../checkouts/checkout.ts';
import { type Inspection, inspect } from '../checkouts/inspect.ts';
import { type Branches, branchesOf, findCheckout, updateCheckout } from '../checkouts/record.ts';
import type { Project } from '../folder.ts';
import type { Base } from '../git/repository.ts';
import {
  type Change,
  changesIn,
  dropChange,
  hasCommits,
  insertChange,
  isActive,
  updateChange,
} from './change.ts';
import { type Footing, footingOf } from './footing.ts';
import { emptySummary, MAX_LISTED_FILES, summarize } from './summary.ts';

export interface Harvested {
  inspection: Inspection;
  /** It lacks the branches whose work could not be made a change. */
  seen: Branches;
}

/** Records what was done in a checkout since it was last looked at, as changes. It is credited to its latest turn. */
export async function harvest(db: Database, project: Project, checkout: Checkout): Promise<Harvested> {
  const row = await findCheckout(db, checkout);
  const [inspection, base, stored] = [
    await inspect(checkout),
    await checkout.repository.base(),
    await changesIn(db, project),
  ];
  const credit = {
    checkout: checkout.path,
    turnId: row?.turnId ?? null,
    chatId: row?.chatId ?? null,
    updatedAt: db.now(),
  };

  const before = branchesOf(row);
  const work = new Harvest(project, checkout, base, inspection, before, stored, credit);
  const seen = await work.run();

  if (work.hasNews || !isDeepStrictEqual(seen, before)) {
    await db.write(async (tx) => {
      await work.save(tx);
      await updateCheckout(tx, checkout, { branches: seen });
    });
  }
  return { inspection, seen };
}

class Harvest {
  /** As they will be. */
  readonly #changes: Map<string, Change>;

  constructor(
    private readonly project: Project,
    private readonly checkout: Checkout,
    private readonly base: Base,
    private readonly inspection: Inspection,
    private readonly before: Branches,
    private readonly stored: Change[],
    private readonly credit: Pick<Change, 'checkout' | 'turnId' | 'chatId' | 'updatedAt'>,
  ) {
    this.#changes = new Map(stored.map((change) => [change.id, change]));
  }

  get hasNews(): boolean {
    return !isDeepStrictEqual([...this.#changes.values()], this.stored);
  }

  async run(): Promise<Branches> {
    const { branches, current } = this.inspection;
    // Of several branches on one commit, the first gives the change its name.
    const rank = (name: string): number => (name === this.base.branch ? 2 : name === current ? 0 : 1);
    const seen: Branches = new Map();

    for (const [name, head] of [...branches].sort(([a], [b]) => rank(a) - rank(b))) {
      const before = this.before.get(name);
      const changeId = before?.head === head ? before.changeId : await this.#recordCommits(name, head);
      if (changeId !== undefined) seen.set(name, { head, changeId });
    }
    if (current) this.#recordUncommitted(current, this.#active(seen.get(current)?.changeId));
    return seen;
  }

  async save(tx: Tx): Promise<void> {
    for (const old of this.stored) {
      const change = this.#changes.get(old.id);
      const fields = Object.entries(change ?? {}).filter(
        ([name, value]) => value !== old[name as keyof Change],
      );
      if (!change) await dropChange(tx, old);
      else if (fields.length > 0) await updateChange(tx, old, Object.fromEntries(fields));
    }
    for (const change of this.#changes.values()) {
      if (!this.stored.some(({ id }) => id === change.id)) await insertChange(tx, change);
    }
  }

  /** Returns the id of the branch's change, `null` if it needs none, and nothing if it cannot have one. */
  async #recordCommits(name: string, head: string): Promise<string | null | undefined> {
    const { repository } = this.checkout;
    if (head === this.base.commit) return null;

    const before = this.before.get(name);
    const linked = this.#active(before?.changeId);
    const twin = [...this.#changes.values()].find((it) => isActive(it) && hasCommits(it) && it.head === head);
    if (twin) return twin === linked ? twin.id : this.#followRename(twin, name);

    // If another checkout has revised it meanwhile, neither may replace the other's work.
    const revised = linked?.head === before?.head ? linked : undefined;
    if (!revised && (await repository.isInSource(head))) return null;

    const baseCommit = (revised && (await repository.tipOf(revised.base))) ?? this.base.commit;
    const summary = await summarize(repository, baseCommit, head);
    if (!summary) return undefined;
    if (summary.totals.commits === 0) return null;

    summary.footing = await footingOf(
      repository,
      { head, fork: summary.fork },
      this.#earlierFootings(),
      revised,
    );
    const draft = this.#drafts().find((it) => isActive(it) && !hasCommits(it));
    const change = revised ?? { ...(draft ?? this.#blank(name, head)), branch: name };
    return this.#set(change, { head, heads: [...change.heads, head], summary, state: 'open' }).id;
  }

  /** Those of the active changes, and the source's commits that this checkout's branches were on. */
  #earlierFootings(): Footing[] {
    const own = new Set(this.stored.flatMap(({ heads }) => heads));
    const ofBranches = [...this.before]
      .filter(([, { head, changeId }]) => !changeId && !own.has(head))
      .map(([name, { head }]) => ({ fork: name === this.base.branch ? head : '', commits: [head] }));
    return [...ofBranches, ...this.stored.flatMap(({ summary }) => summary.footing ?? [])];
  }

  #followRename(change: Change, name: string): string | null {
    const [oldName] = [...this.before].find(([, { changeId }]) => changeId === change.id) ?? [];
    if (!oldName || this.inspection.branches.has(oldName)) return null;
    return this.#set(change, { branch: name }).id;
  }

  /** It goes with the change of the branch that is checked out, and otherwise is a change by itself. */
  #recordUncommitted(branch: string, linked: Change | undefined): void {
    const found = this.inspection.uncommitted;
    const uncommitted = found && { ...found, paths: found.paths.slice(0, MAX_LISTED_FILES) };
    const drafts = this.#drafts();

    let holder = drafts.find(
      (it) => isDeepStrictEqual(it.uncommitted, uncommitted) && (!linked || it === linked),
    );
    if (uncommitted && !holder) {
      const head = uncommitted.commit;
      const alone = drafts.find((it) => isActive(it) && !hasCommits(it)) ?? this.#blank(branch, head);
      holder = this.#set(linked ?? { ...alone, branch, head, summary: emptySummary(head) }, { uncommitted });
    }

    for (const draft of drafts.filter(({ id }) => id !== holder?.id)) {
      if (hasCommits(draft)) this.#changes.set(draft.id, { ...draft, uncommitted: null });
      else this.#changes.delete(draft.id);
    }
  }

  /** Those that show this checkout's uncommitted work. */
  #drafts(): Change[] {
    return [...this.#changes.values()].filter((it) => it.uncommitted && it.checkout === this.checkout.path);
  }

  #active(id: string | null | undefined): Change | undefined {
    const change = this.#changes.get(id ?? '');
    return change && isActive(change) ? change : undefined;
  }

  #set(change: Change, fields: Partial<Change>): Change {
    const next = { ...change, ...fields, ...this.credit };
    this.#changes.set(next.id, next);
    return next;
  }

  #blank(branch: string, head: string): Change {
    const { agent, name } = this.project;
    return {
      id: newId(),
      agentId: agent.id,
      memberId: agent.memberId ?? null,
      project: name,
      branch,
      base: this.base.branch,
      head,
      heads: [],
      state: 'open',
      summary: emptySummary(head),
      uncommitted: null,
      reviewedHead: null,
      takenAs: null,
      publication: null,
      createdAt: this.credit.updatedAt,
      ...this.credit,
    };
  }
}
