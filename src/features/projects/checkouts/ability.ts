import { join } from 'node:path';
import { SECOND_MS } from '../../../base/clock.ts';
import { Fault, messageOf } from '../../../base/errors.ts';
import { paragraphs } from '../../../base/text.ts';
import type { ProjectSource } from '../../../book/definition.ts';
import type { Core } from '../../../core/core.ts';
import type { Attempt, Effect, Preparation } from '../../../core/runner/ability.ts';
import { isReport } from '../../../core/turns/turn.ts';
import { unlessAborted } from '../../../process/abortable.ts';
import { publishWorkOf } from '../changes/publish.ts';
import type { Committed } from '../committed.ts';
import type { Repositories } from '../git/repositories.ts';
import { describeCheckout } from './briefing.ts';
import { checkoutsOf } from './checkout.ts';
import type { Checkouts } from './checkouts.ts';
import { setUpOnce } from './setup.ts';
import { checkoutTool, gitTools } from './tools.ts';

export interface CodeDeps {
  core: Core;
  repositories: Repositories;
  checkouts: Checkouts;
  committed: Committed;
}

/** How long a person waits for a source of which there is an earlier copy. */
const PATIENCE_MS = 20 * SECOND_MS;
/** A checkout of more is worth a call of the model to find out whether it is needed. */
const FEW_FILES = 1000;

/** Gives a turn its checkouts, and records what it leaves in them. */
export async function prepareCheckouts(deps: CodeDeps, attempt: Attempt): Promise<Preparation[]> {
  const { projects } = attempt.agent.definition;
  if (projects.length === 0) return [];

  const all = projects.map((source) => new ProjectInTurn(deps, attempt, source));
  const preparations = await Promise.all(all.map((it) => it.prepare()));
  const tools = [
    ...(all.some((it) => it.isOnRequest) ? [checkoutTool(all)] : []),
    ...gitTools(deps.checkouts, attempt, all),
  ];
  return [...preparations, { tools }];
}

/** One project during one attempt. The turn goes on without a project that cannot be had. */
class ProjectInTurn {
  readonly project;
  /** Its checkout is costly, so a chat gets one only when the agent asks. */
  isOnRequest = false;

  readonly #repository;
  #opening: Promise<string> | undefined;
  #isRecorded = false;

  constructor(
    private readonly deps: CodeDeps,
    private readonly attempt: Attempt,
    private readonly source: ProjectSource,
  ) {
    this.project = { agent: attempt.agent, name: source.name };
    this.#repository = deps.repositories.of(this.project);
  }

  async prepare(): Promise<Preparation> {
    const { attempt } = this;
    // Git has a time limit of its own, and its silence is not the harness's.
    const failure = await attempt.waitFor(this.#fetch());
    const isAtHand = this.#repository.exists && !attempt.signal.aborted && attempt.capabilities.writesFiles;

    return {
      context: paragraphs(isAtHand && (await this.#openIfDue()), failure),
      env: { RETINUE_PROJECTS_DIR: join(attempt.agent.workspace, checkoutsOf(attempt.turn)) },
      readable: this.#repository.exists ? [this.#repository.dir] : [],
      collect: () => this.#collect(),
      dispose: async () => {
        if (!this.#isRecorded) await this.#record();
      },
    };
  }

  /** Makes or refreshes the checkout, once in an attempt. Returns what the agent should know. */
  open(): Promise<string> {
    this.#opening ??= this.attempt
      .waitFor(this.#open())
      .catch((error) => this.#explain('could not be checked out', error));
    return this.#opening;
  }

  async #fetch(): Promise<string | undefined> {
    const { turn, signal } = this.attempt;
    const patience = turn.isAwaited && this.#repository.exists ? [AbortSignal.timeout(PATIENCE_MS)] : [];
    try {
      await unlessAborted(
        this.deps.repositories.fetch(this.#repository),
        AbortSignal.any([signal, ...patience]),
      );
      return undefined;
    } catch (error) {
      return this.#explain('could not be fetched, so it is missing or out of date', error);
    }
  }

  async #openIfDue(): Promise<string> {
    const { agent, turn, capabilities } = this.attempt;
    const { name, setup } = this.source;
    const { fileCount } = await this.deps.committed.of(agent, name);
    this.isOnRequest = !turn.thread && capabilities.hasTools && (!!setup || fileCount > FEW_FILES);

    return this.isOnRequest && !this.deps.checkouts.isMade(this.project, turn)
      ? `You have no checkout of ${name} yet. When you need its files or branches, call project_checkout.`
      : this.open();
  }

  async #open(): Promise<string> {
    const { core, checkouts } = this.deps;
    const { name, setup } = this.source;
    const ready = await checkouts.prepare(this.project, this.attempt.turn);
    const shared = checkouts.sharedClone(this.project);
    return paragraphs(
      describeCheckout(name, ready),
      setup && (await setUpOnce(core, this.attempt, ready, setup)),
      shared && `${shared.path} is an older clone, which is no longer kept up to date. Do not work there.`,
    );
  }

  async #collect(): Promise<Effect[]> {
    const { agent, turn } = this.attempt;
    const { name, publish } = this.source;
    const lost = await this.#record().catch((error) => {
      const message = `The work on ${name} is still in its checkout, but could not be recorded. ${messageOf(error)}`;
      throw new Fault('unavailable', 'not_recorded', message);
    });
    if (lost.length > 0) {
      const notice = `These branches of ${name} are damaged or share no history with its base, so they stay in the checkout alone: ${lost.join(', ')}.`;
      this.attempt.warn(notice, 0);
    }

    const isAutomatic = publish === 'auto' && isReport(turn) && !agent.memberId;
    return isAutomatic ? publishWorkOf(this.deps.core, this.#repository, this.project, turn) : [];
  }

  #record(): Promise<string[]> {
    this.#isRecorded = true;
    return this.deps.checkouts.record(this.project, this.attempt.turn);
  }

  #explain(trouble: string, error: unknown): string {
    const { agent, signal } = this.attempt;
    const { name } = this.source;
    if (!signal.aborted) this.deps.core.log.warn(`${agent.slug}: the project ${name} ${trouble}`, error);
    return `The project ${name} ${trouble}. Say so in your reply. ${messageOf(error)}`;
  }
}
