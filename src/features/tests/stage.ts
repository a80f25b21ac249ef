import { matchesTool } from '../../book/tool-patterns.ts';
import { viewOfAction } from '../../core/approvals/approval.ts';
import { approvalRequested, decide } from '../../core/approvals/decide.ts';
import type { Core } from '../../core/core.ts';
import { ensureAdmin } from '../../core/people/users.ts';
import type { Ability, Preparation, Tool } from '../../core/runner/ability.ts';
import { textOf } from '../../core/runner/toolbox.ts';
import { allEntries, bookCopies, usageBooked } from '../../core/spend/ledger.ts';
import { totalsBy } from '../../core/spend/totals.ts';
import type { ScratchKernel, StartScratch } from '../feature.ts';
import { JUDGE } from './judge.ts';
import { type Cost, sumOf } from './report.ts';

/** The real kernel, and to whom in its ledger the spending goes. */
export interface Host {
  core: Core;
  startScratch: StartScratch;
  payer: { userId: string; agentId: string };
}

/** A scratch kernel for one run of one case. Its spending is all that leaves it. */
export class Stage {
  /** The names of the tools that Retinue offered to any agent. */
  readonly offered = new Set<string>();
  /** Each completes "It wanted to …". */
  readonly refused = new Set<string>();
  readonly #settled = new Set<string>();
  #kernel!: ScratchKernel;

  private constructor(
    private readonly host: Host,
    private readonly results: Record<string, unknown>,
  ) {}

  /** `results` stand in for the tools that they name. */
  static async open(host: Host, dataDir: string, results: Record<string, unknown> = {}): Promise<Stage> {
    const stage = new Stage(host, results);
    stage.#kernel = await host.startScratch({
      dataDir,
      adapt: (ability) => stage.#adapt(ability),
      async outerCeilings(tariff) {
        await stage.settle();
        return host.core.ceilings.ahead(host.payer.userId, async () => tariff);
      },
    });

    const { db, log } = stage.core;
    // At once, so that the cases beside this one count it, and a crash does not lose it.
    db.subscribe(
      usageBooked,
      () => void stage.settle().catch((error) => log.debug(`Not settled yet: ${error}`)),
    );
    const { id: userId } = await ensureAdmin(db);
    db.on(approvalRequested, async (tx, { approval }) => {
      await decide(tx, approval.id, { decision: 'deny', userId });
      stage.refused.add(viewOfAction(approval.action).summary);
    });
    return stage;
  }

  get core(): Core {
    return this.#kernel.core;
  }

  ready(): Promise<void> {
    return this.#kernel.ready();
  }

  /** Brings the real ledger up to date. */
  async settle(): Promise<void> {
    const entries = await allEntries(this.core.db);
    const fresh = entries.filter((entry) => !this.#settled.has(keyOf(entry)));
    if (fresh.length > 0) await this.host.core.db.write((tx) => bookCopies(tx, fresh, this.host.payer));
    for (const entry of fresh) this.#settled.add(keyOf(entry));
  }

  /** Ends whatever still runs, and returns all that was spent. */
  async close(): Promise<Cost> {
    try {
      await this.core.worker.stop();
      await this.settle();
      return await costIn(this.core);
    } finally {
      await this.#kernel.stop();
    }
  }

  #adapt(ability: Ability): Ability {
    const staged = ({ tools, ...rest }: Preparation): Preparation => ({
      ...rest,
      tools: tools?.map((tool) => this.#standIn(tool)),
    });
    return {
      instructions: ability.instructions?.bind(ability),
      admit: ability.admit?.bind(ability),
      prepare: async (attempt) =>
        attempt.agent.id === JUDGE ? {} : [await ability.prepare(attempt)].flat().map(staged),
    };
  }

  #standIn(tool: Tool): Tool {
    this.offered.add(tool.name);
    const given = Object.entries(this.results).find(([pattern]) => matchesTool([pattern], tool.name));
    return given ? { ...tool, run: async () => textOf(given[1]), toText: undefined } : tool;
  }
}

/** What a scratch kernel has spent so far. */
export async function costIn({ db }: Core): Promise<Cost> {
  return sumOf(await totalsBy(db, 'person', { from: 0, to: Number.MAX_SAFE_INTEGER }));
}

function keyOf({ turnId, attempt, number }: { turnId: string; attempt: number; number: number }): string {
  return `${turnId} ${attempt} ${number}`;
}
