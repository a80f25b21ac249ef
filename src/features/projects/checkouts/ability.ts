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
import type { Project } from '../folder.ts';
import type { Repositories } from '../git/repositories.ts';
import { describeCheckout } from './briefing.ts';
import { checkoutsOf } from './checkout.ts';
import type { Checkouts, Ready } from './checkouts.ts';
import { findCheckout, updateCheckout } from './record.ts';
import { runSetup } from './setup.ts';

export interface CodeDeps {
  core: Core;
  repositories: Repositories;
  checkouts: Checkouts;
}

/** How long a person waits for a source of which there is an earlier copy. */
const PATIENCE_MS = 20 * SECOND_MS;

/** Gives a turn its checkouts, and records what it leaves in them. */
export function prepareCheckouts(deps: CodeDeps, attempt: Attempt): Promise<Preparation[]> {
  return Promise.all(attempt.agent.definition.projects.map((source) => prepareOne(deps, attempt, source)));
}

async function prepareOne(deps: CodeDeps, attempt: Attempt, source: ProjectSource): Promise<Preparation> {
  const { core, checkouts } = deps;
  const { agent, turn } = attempt;
  const project = { agent, name: source.name };
  const repository = deps.repositories.of(project);
  const shared = checkouts.sharedClone(project);

  // Git has a time limit of its own, and its silence is not the harness's.
  const context = paragraphs(
    await attempt.waitFor(makeReady(deps, attempt, project, source)),
    shared && `${shared.path} is an older clone, which is no longer kept up to date. Do not work there.`,
  );

  let isRecorded = false;
  const record = (): Promise<string[]> => {
    isRecorded = true;
    return checkouts.record(project, turn);
  };

  return {
    context,
    env: { RETINUE_PROJECTS_DIR: join(agent.workspace, checkoutsOf(turn)) },
    readable: repository.exists ? [repository.dir] : [],
    async collect(): Promise<Effect[]> {
      const lost = await record().catch((error) => {
        const message = `The work on ${project.name} is still in its checkout, but could not be recorded. ${messageOf(error)}`;
        throw new Fault('unavailable', 'not_recorded', message);
      });
      if (lost.length > 0) {
        attempt.warn(
          `These branches of ${project.name} are damaged or share no history with its base, so they stay in the checkout alone: ${lost.join(', ')}.`,
          0,
        );
      }

      const isAutomatic = source.publish === 'auto' && isReport(turn) && !agent.memberId;
      return isAutomatic ? publishWorkOf(core, repository, project, turn) : [];
    },
    async dispose() {
      if (!isRecorded) await record();
    },
  };
}

/** Returns what the agent should know. A turn goes on without a project that cannot be had. */
async function makeReady(
  deps: CodeDeps,
  attempt: Attempt,
  project: Project,
  { setup }: ProjectSource,
): Promise<string> {
  const { core, repositories, checkouts } = deps;
  const { agent, turn, signal } = attempt;
  const repository = repositories.of(project);
  const explain = (trouble: string, error: unknown): string => {
    if (!signal.aborted) core.log.warn(`${agent.slug}: the project ${project.name} ${trouble}`, error);
    return `The project ${project.name} ${trouble}. Say so in your reply. ${messageOf(error)}`;
  };

  const patience = turn.isAwaited && repository.exists ? [AbortSignal.timeout(PATIENCE_MS)] : [];
  const failure = await unlessAborted(
    repositories.fetch(repository),
    AbortSignal.any([signal, ...patience]),
  ).catch((error) => explain('could not be fetched, so it is missing or out of date', error));
  if (!repository.exists || signal.aborted) return failure ?? '';

  try {
    const ready = await checkouts.prepare(project, turn);
    return paragraphs(
      describeCheckout(project.name, ready),
      failure ?? 'Its origin/* branches were fetched just now.',
      setup && (await setUpOnce(core, attempt, ready, setup)),
    );
  } catch (error) {
    return paragraphs(failure ?? '', explain('could not be checked out', error));
  }
}

async function setUpOnce(
  core: Core,
  attempt: Attempt,
  { checkout, made }: Ready,
  words: string[],
): Promise<string> {
  if ((await findCheckout(core.db, checkout))?.isSetUp) return '';
  const command = words.join(' ');

  // After a run that was cut off, the scripts that it starts may be the agent's own.
  if (!made && !attempt.confinement) {
    const decision = await attempt.approve({ kind: 'command', command, tool: 'setup', input: { command } });
    if (!decision.allowed) return `Its setup, "${command}", has not run. ${decision.reason}`;
  }

  const failure = await runSetup(core, attempt, checkout, words);
  await core.db.write((tx) => updateCheckout(tx, checkout, { isSetUp: 1 }));
  if (!failure) return `Its setup, "${command}", has run.`;

  const notice = `The setup of ${checkout.path}, "${command}", failed and is not run again. ${failure}`;
  attempt.warn(notice);
  return notice;
}
