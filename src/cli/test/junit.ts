import { type CaseReport, describeTally, type TestReport, tellingRun } from '../../api.ts';
import { printable, storable } from '../../base/text.ts';
import { describeRun } from './output.ts';

/** A test file of which no case could be tried. */
export interface Refusal {
  file: string;
  message: string;
}

/** A case that could not run is an `error`, since CI would show a skipped one as green. */
const TAGS = { passed: 'system-out', failed: 'failure', 'not-run': 'error' };

export function junitOf(reports: TestReport[], refusals: Refusal[]): string {
  const suites = [
    ...reports.map(({ agent, file, cases, current }) =>
      element(
        'testsuite',
        {
          name: agent.name,
          file,
          tests: cases.length,
          failures: current.failed,
          errors: current.notRun,
          time: secondsOf(cases),
        },
        cases.map((each) => caseOf(agent.name, file, each)),
      ),
    ),
    ...refusals.map(({ file, message }) =>
      element('testsuite', { name: file, file, tests: 1, failures: 0, errors: 1 }, [
        element('testcase', { name: file, classname: file, file }, [element('error', { message })]),
      ]),
    ),
  ];
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', { name: 'retinue test' }, suites)}\n`;
}

function caseOf(classname: string, file: string, report: CaseReport): string {
  const { name, line, current } = report;
  const run = tellingRun(current);
  const lines = run ? describeRun(run) : [];
  const message = current.runs.length > 1 ? describeTally(current) : (run?.reason ?? lines[0] ?? '');
  const text = [escaped(lines.join('\n'))];

  const tag = TAGS[current.outcome];
  const body = lines.length > 0 ? [element(tag, tag === 'system-out' ? {} : { message }, text)] : [];
  return element('testcase', { name, classname, file, line, time: secondsOf([report]) }, body);
}

function secondsOf(cases: CaseReport[]): string {
  const runs = cases.flatMap(({ current }) => current.runs);
  return (runs.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000).toFixed(3);
}

/** `children` are XML already. */
function element(name: string, attributes: Record<string, string | number>, children: string[] = []): string {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(String(value))}"`);
  return `<${name}${pairs.join('')}${children.length > 0 ? `>\n${children.join('\n')}\n</${name}>` : '/>'}`;
}

/** XML has no way at all to write most control characters. Jenkins and GitLab attach the file that `[[ATTACHMENT|…]]` names. */
function escaped(text: string): string {
  return printable(storable(text))
    .replace(/[\uFFFE\uFFFF]/g, '\uFFFD')
    .replaceAll('[[ATTACHMENT|', '[ [ATTACHMENT|')
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
