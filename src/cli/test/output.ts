import {
  type CaseReport,
  describeDifference,
  describeTally,
  describeTotals,
  dollars,
  notesOnCost,
  type RunView,
  type Tally,
  type TestEvent,
  type TestReport,
  tellingRun,
} from '../../api.ts';
import { clip, count, printable } from '../../base/text.ts';
import { sumOf, tallyOf } from '../../features/tests/report.ts';
import { complain, say, sayTable } from '../terminal.ts';

const WORDS = { passed: 'passed', failed: 'FAILED', 'not-run': 'could not run' };
const COLORS = { passed: 'green', failed: 'red', 'not-run': 'yellow' } as const;
const SHOWN_CALL_CHARS = 200;

export function sayProgress(path: string, { done, total, last }: TestEvent & { type: 'progress' }): void {
  const line = last
    ? `[${done}/${total}] ${WORDS[last.outcome]}${last.isEarlier ? ' (earlier)' : ''}: ${oneLine(last.name)}`
    : `Testing ${path}: ${count(total, 'run')}`;
  complain(line, 'dim');
}

export function sayReport(report: TestReport): void {
  const { agent, file, cases, current, earlier, difference } = report;
  for (const each of cases) sayCase(file, each);

  say();
  if (earlier) {
    const cell = (tally: Tally | null): string =>
      tally ? describeTally(tally) + (tally.costUsd === null ? '' : `, ${costOf(tally)}`) : '';
    sayTable(
      [agent.name, earlier.label, 'now', 'difference'],
      cases.map((it) => [
        it.name,
        cell(it.earlier),
        cell(it.current),
        it.difference ? describeDifference(it.difference).short : '',
      ]),
    );
    say();
    say(`${agent.name} at ${earlier.label}: ${describeTotals(earlier)}. Cost: ${costOf(earlier)}.`);
  } else if (report.repeat > 1) {
    sayTable(
      [agent.name, 'runs', 'cost'],
      cases.map((it) => [it.name, describeTally(it.current), costOf(it.current)]),
    );
    say();
  }

  say(
    `${agent.name}${earlier ? ' now' : ''}: ${describeTotals(current)}. Cost: ${costOf(current)}.`,
    COLORS[current.outcome],
  );
  if (difference) say(describeDifference(difference).long);
  for (const note of notesOnCost([current, ...(earlier ? [earlier] : [])])) say(note, 'dim');
  say();
}

export function saySummary(reports: TestReport[]): void {
  const all = tallyOf(reports.flatMap(({ cases }) => cases.map(({ current }) => current)));
  const spent = sumOf(reports.flatMap(({ current, earlier }) => [current, ...(earlier ? [earlier] : [])]));
  say(`In all: ${describeTotals(all)}. Spent: ${costOf(spent)}.`, COLORS[all.outcome]);
}

/** A case that passed is shown only for what a person should know of it. */
function sayCase(file: string, { name, line, current, earlier }: CaseReport): void {
  const run = tellingRun(current);
  const unmatched = earlier?.runs.find(({ reason }) => reason !== null && reason !== run?.reason);
  const lines = [
    ...(run ? describeRun(run) : []),
    ...(unmatched ? quoted('The earlier version could not run:', unmatched.reason) : []),
  ];
  if (lines.length === 0) return;

  say();
  say(`${file}:${line}: ${oneLine(name)}: ${describeTally(current)}`, COLORS[current.outcome]);
  for (const text of lines) say(`  ${text}`);
}

/** Whatever a model wrote follows a bar, so that no line of it can pass for one of ours, or for a CI's command. */
export function describeRun({ outcome, reason, checks, reply, calls, notes }: RunView): string[] {
  const lines = [
    ...quoted('The reason:', reason),
    ...checks.flatMap(({ expected, isMet, detail, isJudgement }) => {
      if (isJudgement)
        return quoted(
          `A model judged that it ${isMet ? 'does' : 'does not'} ${oneLine(expected)}`,
          detail ?? '',
        );
      return isMet ? [] : `It should ${oneLine(expected)}.${detail ? ` ${oneLine(detail)}` : ''}`;
    }),
    ...notes.map((note) => `Note: ${oneLine(note)}`),
  ];
  if (outcome === 'passed' || (reply === null && calls.length === 0)) return lines;

  const brief = (text: string): string => clip(oneLine(text), SHOWN_CALL_CHARS);
  const called = calls.map(
    ({ name, input, result }) => `${oneLine(name)} ${brief(input)} → ${brief(result)}`,
  );
  return [
    ...lines,
    ...quoted('Its reply:', reply),
    ...(called.length > 0 ? quoted('Its tool calls:', called.join('\n')) : ['It called no tool.']),
  ];
}

function quoted(heading: string, text: string | null): string[] {
  return text === null ? [] : [heading, ...text.split('\n').map((line) => `  │ ${inert(line)}`)];
}

function oneLine(text: string): string {
  return inert(text.replace(/\s+/g, ' '));
}

/** GitHub Actions and Azure Pipelines obey `##[…]` and `##vso[…]` wherever in a line they stand. */
function inert(text: string): string {
  return printable(text).replace(/##(?=\w*\[)/g, '## ');
}

function costOf({ costUsd }: Pick<Tally, 'costUsd'>): string {
  return costUsd === null ? 'not reported' : dollars(costUsd);
}
