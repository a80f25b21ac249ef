// The web app and the command both say these, so this file imports only types.
import type { Difference } from './compare.ts';
import type { CaseReport, RunView, Tally } from './report.ts';

/** Of a case's runs: "passed", or with several "3 of 5 passed". */
export function describeTally({ outcome, passed, failed, notRun }: Tally): string {
  if (passed + failed === 0) return 'could not run';
  if (passed + failed + notRun === 1) return outcome;
  return `${passed} of ${passed + failed} passed${notRun > 0 ? `, ${notRun} could not run` : ''}`;
}

/** Of a case's runs, the first that explains its outcome. */
export function tellingRun({ outcome, runs }: CaseReport['current']): RunView | undefined {
  return runs.find((run) => run.outcome === outcome);
}

/** Of a file's cases. */
export function describeTotals({ passed, failed, notRun }: Tally): string {
  return [`${passed} passed`, failed > 0 && `${failed} failed`, notRun > 0 && `${notRun} could not run`]
    .filter(Boolean)
    .join(', ');
}

/** In a few words for a table, and in sentences for the whole file. */
export function describeDifference({ verdict, chance }: Difference): { short: string; long: string } {
  const odds = `Two equal versions would differ this much in ${chance < 0.01 ? 'under 1' : `about ${Math.ceil(chance * 100)}`}% of comparisons.`;
  switch (verdict) {
    case 'worse':
    case 'better':
      return { short: verdict, long: `Over all cases, it is ${verdict}. ${odds}` };
    case 'unclear':
      return {
        short: 'could be chance',
        long: 'Over all cases, so few runs cannot show whether the difference is real. Repeat them more often.',
      };
    case 'same':
      return { short: '', long: 'These runs show no difference. A rare failure may take more runs to show.' };
    case 'unknown':
      return { short: 'not compared', long: 'No case ran on both versions, so there is nothing to compare.' };
  }
}
