import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  type CaseReport,
  describeDifference,
  describeTally,
  describeTotals,
  dollars,
  notesOnCost,
  type RunView,
  type Tally,
  type TestReport,
  tellingRun,
} from '../../../../src/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { Disclosure } from '../../ui/disclosure.tsx';
import { Notice } from '../../ui/notice.tsx';

const TONES = { passed: 'good', failed: 'bad', 'not-run': 'warn' } as const;
const QUOTE = 'wrap-anywhere whitespace-pre-wrap rounded-lg bg-hover px-2.5 py-1.5';

export function Report({
  report: { cases, current, earlier, difference },
}: {
  report: TestReport;
}): ReactNode {
  const summaryOf = (tally: Tally): string =>
    `${describeTotals(tally)}${tally.costUsd === null ? '' : `, for ${dollars(tally.costUsd)}`}`;
  const remarks = [
    earlier && `On ${earlier.label}: ${summaryOf(earlier)}.`,
    difference && describeDifference(difference).long,
    ...notesOnCost(earlier ? [current, earlier] : [current]),
  ];

  return (
    <section aria-label="Results" className="flex flex-col gap-3">
      <Notice tone={TONES[current.outcome]} title={summaryOf(current)}>
        {remarks.filter(Boolean).join('\n')}
      </Notice>
      <ul className="divide-y">
        {cases.map((each) => (
          <CaseRow key={each.name} report={each} label={earlier?.label} />
        ))}
      </ul>
    </section>
  );
}

function CaseRow({ report, label }: { report: CaseReport; label?: string }): ReactNode {
  const { name, current, earlier, difference } = report;
  const remark = difference && describeDifference(difference).short;

  return (
    <li className="py-2 text-sm">
      <div className="flex flex-wrap items-center gap-x-2">
        <span className="wrap-anywhere min-w-0 flex-1 font-medium">{name}</span>
        {remark && <span className="text-muted text-xs">{remark}</span>}
      </div>
      <Side
        title={earlier ? 'Your text' : 'Result'}
        side={current}
        isOpenAtFirst={current.outcome !== 'passed'}
      />
      {earlier && <Side title={`On ${label}`} side={earlier} />}
    </li>
  );
}

interface SideProps {
  title: string;
  side: CaseReport['current'];
  isOpenAtFirst?: boolean;
}

function Side({ title, side, isOpenAtFirst }: SideProps): ReactNode {
  const run = tellingRun(side);
  const summary = (
    <>
      <span className="min-w-22 text-left">{title}</span>
      <Badge tone={TONES[side.outcome]}>{describeTally(side)}</Badge>
      {side.costUsd !== null && <span className="text-xs tabular-nums">{dollars(side.costUsd)}</span>}
    </>
  );
  return (
    <Disclosure summary={summary} isOpenAtFirst={isOpenAtFirst || !!run?.notes.length}>
      {run && <RunDetails run={run} />}
    </Disclosure>
  );
}

function RunDetails({ run: { reason, checks, reply, calls, notes } }: { run: RunView }): ReactNode {
  const called = calls.map(({ name, input, result }) => `${name} ${input} → ${result}`);

  return (
    <>
      {reason && <p className="wrap-anywhere">{reason}</p>}
      {checks.map(({ expected, isMet, detail, isJudgement }) => (
        <div key={expected} className="flex gap-2">
          {isMet ? (
            <Check role="img" aria-hidden={false} aria-label="Met" className="mt-0.5 text-good" />
          ) : (
            <X role="img" aria-hidden={false} aria-label="Not met" className="mt-0.5 text-bad" />
          )}
          <div className="wrap-anywhere min-w-0">
            <p>It should {expected}</p>
            <p className="text-muted">
              {isJudgement && <Badge>A model's judgement</Badge>} {detail}
            </p>
          </div>
        </div>
      ))}
      {notes.map((note) => (
        <p key={note} className="wrap-anywhere text-muted">
          {note}
        </p>
      ))}
      {reply !== null && <blockquote className={QUOTE}>{reply}</blockquote>}
      {called.length > 0 && <pre className={`${QUOTE} text-xs/5`}>{called.join('\n')}</pre>}
    </>
  );
}
