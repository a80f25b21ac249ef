import { type Command, InvalidArgumentError, Option } from 'commander';
import { addCommand } from './command.ts';
import type { AddOptions, PlansOptions, RunOptions } from './plans-actions.ts';

const actions = (): Promise<typeof import('./plans-actions.ts')> => import('./plans-actions.ts');

const CHANGES = [
  ['pause', 'pause a plan, and cancel its wake-up if that is still queued'],
  ['resume', 'resume a paused plan'],
  ['cancel', 'cancel a plan for good'],
] as const;

export function addPlans(program: Command): void {
  const plans = addCommand(program, 'plans [agent]', 'list plans with their next slots, or change them', [
    'retinue plans',
    'retinue plans add assistant "every weekday at 9:00" "Summarise the new issues."',
    'retinue plans slots 3f9c1a7be204',
  ])
    .option('--all', 'list also those that have ended')
    .option('--json', 'print JSON')
    .action(async (agent: string | undefined, options: PlansOptions) =>
      (await actions()).list(agent, options),
    );

  const add = (usage: string, summary: string, example: string): Command =>
    addCommand(plans, usage, summary, [`retinue plans ${example}`]).option('--json', 'print JSON');

  add('add <agent> <schedule> <message...>', 'set a plan', 'add assistant "0 9 * * 1-5" "Check the build."')
    .option('--time-zone <zone>', "the plan's zone (default: yours, or else the server's)")
    .option('--starts-at <time>', 'no slot comes before this')
    .option('--ends-at <time>', 'no slot comes after this')
    .option('--max-run-count <count>', 'end after this many wake-ups', wholeNumber)
    .action(async (agent: string, schedule: string, words: string[], _, command: Command) =>
      (await actions()).add(agent, schedule, words.join(' '), optionsOf<AddOptions>(command)),
    );

  for (const [verb, summary] of CHANGES) {
    add(`${verb} <plan>`, summary, `${verb} 3f9c1a7be204`).action(async (id: string, _, command: Command) =>
      (await actions()).change(verb, id, optionsOf(command)),
    );
  }

  add('run <plan>', "run a plan now; an agent's name stands for its only plan", 'run assistant --wait')
    .addOption(new Option('--wait', 'wait for the report, and print it').conflicts('json'))
    .action(async (given: string, _, command: Command) =>
      (await actions()).run(given, optionsOf<RunOptions>(command)),
    );

  for (const [verb, operand, summary, example] of [
    ['slots', 'plan', "say what became of a plan's latest slots, and why", 'assistant'],
    ['review', 'agent', 'ask an agent to compare its plans with its goal', 'assistant'],
  ] as const) {
    add(`${verb} <${operand}>`, summary, `${verb} ${example}`).action(
      async (given: string, _, command: Command) => (await actions())[verb](given, optionsOf(command)),
    );
  }
}

/** `--dir` and `--json` may be typed before the subcommand or after it. */
function optionsOf<Options extends PlansOptions>(command: Command): Options {
  const options = command.optsWithGlobals<Options>();
  return command.getOptionValueSource('dir') === 'cli' ? { ...options, dir: command.opts().dir } : options;
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number, of 1 or more.');
  return Number(text);
}
