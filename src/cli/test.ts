import { type Command, InvalidArgumentError } from 'commander';
import { addCommand, type ProjectOptions } from './command.ts';

export interface TestOptions extends ProjectOptions {
  repeat: number;
  against?: string;
  only?: string;
  json?: boolean;
  junit?: string;
}

export function addTest(program: Command): void {
  addCommand(program, 'test [agent]', 'run the cases in NAME.test.yaml beside each book, or beside one', [
    'retinue test',
    'retinue test handbook --repeat 5 --against main',
    'retinue test --junit results.xml',
  ])
    .option('--repeat <count>', 'run each case this often, for a pass rate', repeatOf, 1)
    .option('--against <revision>', "compare with a recorded version's number, or a git revision")
    .option('--only <text>', 'run only the cases whose names hold this')
    .option('--json', 'print the reports as JSON')
    .option('--junit <file>', 'also write the results there, as JUnit XML')
    .action(async (agent: string | undefined, options: TestOptions) => {
      await (await import('./test/run.ts')).runTests(agent, options);
    });
}

function repeatOf(typed: string): number {
  if (/^\d+$/.test(typed) && Number(typed) >= 1 && Number(typed) <= 50) return Number(typed);
  throw new InvalidArgumentError('It must be a whole number from 1 to 50.');
}
