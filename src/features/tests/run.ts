import { rm } from 'node:fs/promises';
import type { LimitFunction } from 'p-limit';
import { Fault } from '../../base/errors.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { loadLibrary } from '../../core/agents/library.ts';
import type { Core } from '../../core/core.ts';
import type { Case } from './case.ts';
import { type Cast, castOf, goodBook } from './cast.ts';
import { differenceOf, type Pair } from './compare.ts';
import { earlierCast } from './earlier.ts';
import { judgeFor } from './judge.ts';
import { type CaseReport, type RunView, type TestEvent, type TestReport, tallyOf } from './report.ts';
import type { Host } from './stage.ts';
import { Subject } from './subject.ts';
import { readSuite, refuseErrors } from './suite.ts';

export interface Order {
  path: string;
  /** Unsaved text, in place of the book's file. */
  source?: string;
  against?: string;
  repeat: number;
  /** Only the cases whose names hold this. */
  only?: string;
}

export interface Run {
  agent: Agent;
  file: string;
  cases: Case[];
  repeat: number;
  cast: Cast;
  earlier?: { label: string; cast: Cast };
}

/** Reads all that a run needs, or refuses before anything is spent. */
export async function planRun(core: Core, { path, source, against, repeat, only = '' }: Order): Promise<Run> {
  const { bookshelf, agents, config, worker } = core;
  // The command may come before the watcher has seen an edit.
  await Promise.all([bookshelf.refresh(), worker.harnessesChecked()]);

  const onDisk = await loadLibrary(bookshelf.options);
  const isBook = onDisk.entries.some((entry) => entry.path === path);
  const { entries } =
    source !== undefined && isBook
      ? await loadLibrary({ ...bookshelf.options, drafts: new Map([[path, source]]) })
      : onDisk;
  const entry = entries.find((book) => book.path === path);
  if (!entry)
    throw new Fault(
      'not-found',
      'unknown_book',
      `There is no book ${path}. It may have been moved or removed.`,
    );

  const cast = castOf(goodBook(entry), entries);
  const agent = agents.list().find((one) => one.path === path);
  if (!agent)
    throw new Fault('conflict', 'no_agent', `${path} has never been free of errors. Save it first.`);

  const { file, cases: all } = refuseErrors(await readSuite(config.projectDir, path));
  const cases = all.filter(({ name }) => name.toLowerCase().includes(only.toLowerCase()));
  if (cases.length === 0) {
    const message =
      all.length > 0
        ? `No case in ${file} has "${only}" in its name.`
        : `${agent.name} has no tests. Write a case in ${file}.`;
    throw new Fault('invalid', 'no_cases', message);
  }

  return {
    agent,
    file,
    cases,
    repeat,
    cast,
    earlier: against ? await earlierCast(core, agent, against) : undefined,
  };
}

interface Conditions {
  /** For all that the run writes. It is removed afterwards. */
  dir: string;
  /** Bounds the cases that run at once. */
  limit: LimitFunction;
  signal: AbortSignal;
  tell(event: TestEvent): void;
}

export async function carryOut(
  host: Host,
  run: Run,
  { dir, limit, signal, tell }: Conditions,
): Promise<TestReport> {
  const { core } = host;
  const { cases, repeat, cast, earlier } = run;
  const casts = earlier ? [cast, earlier.cast] : [cast];
  const progress = { type: 'progress' as const, done: 0, total: casts.length * cases.length * repeat };
  tell(progress);

  try {
    // One judge for both versions, or a change of model would change the measure too.
    const judge = await judgeFor(core, cast[0]);
    const subjects: Subject[] = [];
    for (const each of casts) subjects.push(await Subject.prepare(host, dir, each, judge, signal));

    // The versions take turns, so that a ceiling or a slow hour falls on both alike.
    const results = cases.map((): RunView[][] => casts.map(() => []));
    const jobs = Array.from({ length: repeat }).flatMap(() =>
      cases.flatMap((tested, at) =>
        subjects.map((subject, side) =>
          limit(async () => {
            const result = await subject.run(tested, signal);
            results[at]?.[side]?.push(result);
            progress.done++;
            tell({ ...progress, last: { name: tested.name, outcome: result.outcome, isEarlier: side > 0 } });
          }),
        ),
      ),
    );
    // None may still be running when the folder goes.
    await Promise.allSettled(jobs);
    await Promise.all(jobs);
    return reportOf(run, results);
  } finally {
    await rm(dir, { recursive: true, force: true }).catch((error) =>
      core.log.warn(`${dir} could not be removed`, error),
    );
  }
}

/** `results` are by case, and then the current version's before the earlier one's. */
function reportOf({ agent, file, repeat, cases: tested, earlier }: Run, results: RunView[][][]): TestReport {
  // Each case is one, and so is the whole of several.
  const comparisons = tested.length > 1 ? tested.length + 1 : 1;
  const pairs: Pair[] = [];

  const cases = tested.map(({ name, line }, at): CaseReport => {
    const [runs = [], earlierRuns] = results[at] ?? [];
    const current = { ...tallyOf(runs), runs };
    if (!earlierRuns) return { name, line, current, earlier: null, difference: null };

    const pair = { current, earlier: { ...tallyOf(earlierRuns), runs: earlierRuns } };
    pairs.push(pair);
    return { name, line, ...pair, difference: differenceOf([pair], comparisons) };
  });

  return {
    agent: { id: agent.id, name: agent.name },
    file,
    repeat,
    cases,
    current: tallyOf(cases.map(({ current }) => current)),
    earlier: earlier ? { ...tallyOf(cases.flatMap((it) => it.earlier ?? [])), label: earlier.label } : null,
    difference: earlier ? differenceOf(pairs, comparisons) : null,
  };
}
