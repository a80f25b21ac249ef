import { FlaskConical, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Page, SuiteView } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Select } from '../../ui/field.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Report } from './report.tsx';
import { isUnderWay, startRun, useRun } from './use-run.ts';

const REPEATS = [1, 3, 6, 10];

interface TestsPanelProps {
  path: string;
  agent: { id: string; version: number };
  /** The text in the editor. */
  source: string;
  isDirty: boolean;
}

/** Runs a book's cases on the text in the editor and, while that is unsaved, on the running version too. */
export function TestsPanel(props: TestsPanelProps): ReactNode {
  const query = useApi<Page<SuiteView>>(withQuery('tests', { path: props.path }));

  return (
    <Loaded query={query}>
      {({ items: [suite] }) =>
        suite && suite.cases.length + suite.diagnostics.length > 0 ? (
          <Suite {...props} suite={suite} />
        ) : (
          <Empty icon={FlaskConical} title="No tests yet">
            Save an exchange of a chat as a test, or write cases in{' '}
            {suite?.file ?? props.path.replace(/\.book$/i, '.test.yaml')}.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Suite({ path, agent, source, isDirty, suite }: TestsPanelProps & { suite: SuiteView }): ReactNode {
  const run = useRun(agent.id);
  const [repeat, setRepeat] = useState(run?.order.repeat ?? 1);
  const event = run?.event;
  const isRunning = isUnderWay(run);
  const start = (): void =>
    void startRun(agent.id, { path, source, repeat, against: isDirty ? String(agent.version) : undefined });

  return (
    <div className="flex min-h-0 flex-col gap-3 overflow-y-auto p-4">
      <div className="flex flex-wrap items-center gap-2">
        <Button
          variant="primary"
          icon={Play}
          isBusy={isRunning}
          disabled={suite.cases.length === 0}
          onClick={start}
        >
          Run tests
        </Button>
        <div className="w-28">
          <Select
            aria-label="How often"
            value={repeat}
            disabled={isRunning}
            onChange={({ target }) => setRepeat(Number(target.value))}
          >
            {REPEATS.map((times) => (
              <option key={times} value={times}>
                {times === 1 ? 'Once' : `${times} times`}
              </option>
            ))}
          </Select>
        </div>
        {isRunning && <Button onClick={run?.stop}>Stop</Button>}
        <span role="status" className="text-muted text-sm tabular-nums">
          {event?.type === 'progress' && `${event.done} of ${event.total} done`}
        </span>
      </div>
      <p className="text-muted text-xs">
        {isDirty ? `Compares your unsaved text with version ${agent.version}.` : 'Tests the saved book.'} Each
        case calls the model, and touches no real chat or memory.
      </p>

      {suite.diagnostics.map(({ severity, line, message, suggestion }) => (
        <Notice
          key={`${line} ${message}`}
          tone={severity === 'error' ? 'bad' : 'warn'}
          title={`${suite.file}, line ${line}`}
        >
          {message} {suggestion}
        </Notice>
      ))}
      {event?.type === 'error' && <Notice tone="bad">{event.message}</Notice>}

      {event?.type === 'report' ? (
        <>
          {run?.order.source !== source && (
            <Notice tone="warn">The book has changed since these results.</Notice>
          )}
          <Report report={event.report} />
        </>
      ) : (
        <ul className="divide-y border-t">
          {suite.cases.map(({ name }) => (
            <li key={name} className="wrap-anywhere py-2 text-sm">
              {name}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
