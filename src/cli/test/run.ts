import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { AgentView, SuiteView, TestEvent, TestReport } from '../../api.ts';
import { codeOf, Fault, messageOf } from '../../base/errors.ts';
import { explain } from '../../book/diagnostic.ts';
import { type Client, withServer } from '../client.ts';
import { complain, sayJson } from '../terminal.ts';
import type { TestOptions } from '../test.ts';
import { junitOf, type Refusal } from './junit.ts';
import { sayProgress, sayReport, saySummary } from './output.ts';

const EXIT = { failed: 1, refused: 2, notRun: 3 };

export async function runTests(agent: string | undefined, options: TestOptions): Promise<void> {
  const { dir, json, junit } = options;
  const reports: TestReport[] = [];
  const refusals: Refusal[] = [];
  // Before anything is spent, and so that no earlier run's results pass for this one's.
  if (junit) write(junit, '');

  async function runAll(client: Client): Promise<void> {
    for (const { path, file } of await suitesOf(client, agent, options)) {
      try {
        const report = await runOne(client, path, options, agent === undefined);
        reports.push(report);
        if (!json) sayReport(report);
      } catch (error) {
        // One book's trouble must not hide how the others do.
        refusals.push({ file, message: messageOf(error) });
        complain(`retinue: ${messageOf(error)}`, 'red');
      }
    }
  }
  await withServer(dir, runAll, { isLong: true });

  if (json) sayJson({ reports, errors: refusals });
  else if (reports.length > 1) saySummary(reports);
  if (junit) write(junit, junitOf(reports, refusals));

  const tallies = reports.flatMap(({ cases }) => cases.flatMap(({ current, earlier }) => [current, earlier]));
  if (reports.some(({ current }) => current.failed > 0)) process.exitCode = EXIT.failed;
  else if (refusals.length > 0) process.exitCode = EXIT.refused;
  else if (tallies.some((tally) => tally?.notRun)) process.exitCode = EXIT.notRun;
}

/** Those that have something to run, or an error to report. */
async function suitesOf(
  client: Client,
  agent: string | undefined,
  { only = '' }: TestOptions,
): Promise<{ path: string; file: string }[]> {
  const all = await client.list<SuiteView>('/api/v1/tests');
  const named = agent === undefined ? undefined : await bookNamed(client, agent, all);
  const suites = all.filter(({ path }) => named === undefined || path === named || path === null);
  for (const { file, diagnostics } of suites) {
    for (const found of diagnostics.filter(({ severity }) => severity === 'warning')) {
      complain(`${file}:${found.line}: warning: ${explain(found)}`, 'yellow');
    }
  }
  if (named) return [{ path: named, file: suites.find(({ path }) => path === named)?.file ?? named }];

  const due = suites.flatMap(({ path, file, cases, diagnostics }) => {
    const hasCases = cases.some(({ name }) => name.toLowerCase().includes(only.toLowerCase()));
    return path && (hasCases || diagnostics.some(({ severity }) => severity === 'error'))
      ? { path, file }
      : [];
  });
  if (due.length > 0) return due;

  const message = only
    ? `No case has "${only}" in its name.`
    : 'No book has tests. Write those of agents/NAME.book in agents/NAME.test.yaml.';
  throw new Fault('invalid', 'no_cases', message);
}

/** By an agent's name or id, or by the path of its book or its tests. */
async function bookNamed(client: Client, typed: string, suites: SuiteView[]): Promise<string> {
  const asPath = typed.replaceAll('\\', '/').replace(/^\.\//, '');
  const suite = suites.find(({ path, file }) => [path, file].includes(asPath));
  return (
    suite?.path ??
    (await client.get<AgentView>(`/api/v1/agents/${encodeURIComponent(typed)}`)).book?.path ??
    typed
  );
}

/** Among all books, one that the revision does not have is new, and runs with no comparison. */
async function runOne(
  client: Client,
  path: string,
  options: TestOptions,
  mayBeNew: boolean,
): Promise<TestReport> {
  const { repeat, against, only } = options;
  let response: Response;
  try {
    response = await client.request('/api/v1/tests/runs', {
      method: 'POST',
      body: JSON.stringify({ path, repeat, against, only }),
    });
  } catch (error) {
    if (!mayBeNew || codeOf(error) !== 'not_in_revision') throw error;
    complain(`${path} is not in ${against}, so it is compared with nothing.`, 'dim');
    return runOne(client, path, { ...options, against: undefined }, false);
  }

  const events = response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  let failure = 'The server went away before the tests had run. Run them again.';
  try {
    for await (const { data } of events ?? []) {
      const event: TestEvent = JSON.parse(data);
      if (event.type === 'report') return event.report;
      if (event.type === 'error') failure = event.message;
      else sayProgress(path, event);
    }
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  throw new Fault('unavailable', 'tests_not_run', failure);
}

function write(file: string, text: string): void {
  try {
    mkdirSync(dirname(resolve(file)), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw new Fault(
      'invalid',
      'unwritable_file',
      `${file} cannot be written (${messageOf(error)}). Give --junit another file.`,
    );
  }
}
