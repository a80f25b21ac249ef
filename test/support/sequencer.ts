import { BaseSequencer, type TestSpecification } from 'vitest/node';

function stageOf({ moduleId }: TestSpecification) {
  // A fresh clone sorts by size. These are short and slow, and would leave a core idle at the end.
  if (moduleId.includes('/test/harness/')) return 0;
  // Before Node 24, Playwright's AsyncLocalStorage slows every later promise of its worker.
  return moduleId.includes('/test/web/') ? 2 : 1;
}

/** Real harnesses first, and browsers last. */
export class Sequencer extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return (await super.sort(files)).sort((a, b) => stageOf(a) - stageOf(b));
  }
}
