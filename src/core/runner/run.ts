import { SECOND_MS } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { restBeforeRetry } from '../../db/outage.ts';
import { describeScope } from '../accounts/scope.ts';
import { attemptsOf } from '../turns/attempts.ts';
import type { Turn } from '../turns/turn.ts';
import type { Preparation } from './ability.ts';
import { assign } from './assign.ts';
import { type Conclusion, conclude } from './conclude.ts';
import { converse } from './converse.ts';
import type { RunnerDeps } from './deps.ts';
import { gather } from './gather.ts';
import { LiveAttempt } from './live-attempt.ts';
import { offer } from './toolbox.ts';
import { type Verdict, verdictOf, verdictOfStop } from './verdict.ts';
import { windowOf } from './window.ts';

/** An effect that has failed this often is at fault itself, and must not cost the reply. */
const STRICT_WRITES = 3;
const WRITES_WHILE_STOPPING = 5;

/** Runs one claimed turn to the end of its attempt. Never rejects. */
export async function run(
  deps: RunnerDeps,
  claimed: Turn,
  controller: AbortController,
  stopping: AbortSignal,
): Promise<void> {
  const preparations: Preparation[] = [];
  let attempt: LiveAttempt | undefined;
  let conclusion: Conclusion;

  try {
    const assigned = await assign(deps, claimed);
    if ('type' in assigned) conclusion = { claimed, verdict: assigned };
    else {
      attempt = new LiveAttempt(deps, assigned, controller);
      conclusion = await launch(deps, attempt, preparations);
    }
  } catch (error) {
    conclusion = { claimed, attempt, verdict: verdictOfFault(deps, error, controller.signal) };
  }

  await attempt?.close();
  await persist(deps, conclusion, stopping);
  report(deps, conclusion);
  if (attempt && conclusion.verdict.type === 'answer') {
    deps.outageWatch.answered({ harness: attempt.target.name, model: attempt.target.model.name });
  }

  for (const preparation of preparations) {
    await preparation
      .dispose?.()
      .catch((error) => deps.log.warn('A turn could not be cleaned up after', error));
  }
}

/** Fills `preparations` as it goes, so that they are disposed of even if it throws. */
async function launch(
  deps: RunnerDeps,
  attempt: LiveAttempt,
  preparations: Preparation[],
): Promise<Conclusion> {
  const { turn: claimed, target } = attempt;
  // A bare model's driver asks before each call, the first included.
  if (!attempt.capabilities.isBareModel && !(await attempt.mayCallModel())) {
    return { claimed, attempt, verdict: verdictOfStop(attempt) };
  }

  const earlier = claimed.fence > 1 ? await attemptsOf(deps.db, claimed.id) : [];
  attempt.windowTokens = await windowOf(await deps.harnesses.driver(target.name), attempt, earlier);

  for (const ability of deps.abilities) {
    preparations.push(...[await ability.prepare(attempt)].flat());
    // At once, for the programs that a later ability starts.
    attempt.readable = preparations.flatMap(({ readable }) => readable ?? []);
    attempt.writable = preparations.flatMap(({ writable }) => writable ?? []);
  }
  attempt.skillsDir = preparations.find(({ skillsDir }) => skillsDir)?.skillsDir;
  const tools = preparations.flatMap((preparation) => preparation.tools ?? []);
  attempt.tools = offer(tools, attempt, deps.log);

  const exchange = await converse(deps, attempt, preparations, earlier);
  const verdict = verdictOf(deps, attempt, exchange, earlier);

  // A ceiling that was raised while the harness was stopping has found no turn waiting for it.
  if (verdict.type === 'cap' && !(await deps.ceilings.reached(claimed, attempt.assignment.tariff))) {
    return { claimed, verdict: { type: 'release', outcome: 'stopped' }, attempt, resumed: exchange.resumed };
  }
  if (verdict.type === 'hold') {
    deps.harnesses.doubt(target);
    verdict.failure = deps.harnesses.explain(target, verdict.failure);
  }
  if (verdict.type === 'answer') {
    verdict.effects = await gather(deps, attempt, preparations, (each) => each.collect?.());
    verdict.answer.files = await gather(deps, attempt, preparations, (each) =>
      each.filesOf?.(verdict.answer),
    );
  }
  return { claimed, verdict, attempt, resumed: exchange.resumed };
}

function verdictOfFault({ log, harnesses }: RunnerDeps, error: unknown, signal: AbortSignal): Verdict {
  if (signal.reason === 'shutdown') return { type: 'release', outcome: 'stopped' };
  if (signal.reason === 'stale') return { type: 'stale' };

  log.error('A turn could not be run', error);
  return {
    type: 'retry',
    error: {
      code: 'internal_error',
      message: `The server could not run it: ${harnesses.host.redactor.error(messageOf(error))}`,
    },
  };
}

/** However long the database is away, the outcome waits for it: a finished turn is never run again for that. */
async function persist(deps: RunnerDeps, conclusion: Conclusion, stopping: AbortSignal): Promise<void> {
  for (let failures = 0, lastTries = WRITES_WHILE_STOPPING; lastTries > 0; failures++) {
    try {
      return await deps.db.write((tx) => conclude(tx, deps, conclusion, failures >= STRICT_WRITES));
    } catch (error) {
      deps.log.error("A turn's outcome could not be saved yet", error);
      if (stopping.aborted) lastTries--;
      await restBeforeRetry(deps.clock, failures + 1, stopping);
    }
  }
}

function report({ log, agents, db }: RunnerDeps, { claimed, verdict, attempt }: Conclusion): void {
  const turn = `${agents.find(claimed.agentId)?.slug}: turn ${claimed.id}`;
  const seconds = ((db.now() - (claimed.claimedAt ?? 0)) / SECOND_MS).toFixed(1);

  if (verdict.type === 'answer') log.info(`${turn} was answered by ${attempt?.target.name} in ${seconds} s`);
  else if (verdict.type === 'hold')
    log.warn(`${describeScope({ model: '', ...verdict })} is on hold. ${verdict.failure.message}`);
  else if (verdict.type === 'cap') log.warn(`${turn} was stopped. ${verdict.reached.reason}`);
  else if ('error' in verdict) log.warn(`${turn}, attempt ${claimed.attempts}: ${verdict.error.message}`);
  else log.debug(`${turn} was stopped`);
}
