import { type Command, Option } from 'commander';
import { dollars, type ForecastView, notesOnCost, type SpendView } from '../api.ts';
import { clip, count } from '../base/text.ts';
import { withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { say, sayJson, sayTable } from './terminal.ts';

const PERIODS = {
  day: 'today',
  week: 'this week',
  month: 'this month',
  'last-day': 'yesterday',
  'last-week': 'last week',
  'last-month': 'last month',
};
const BAR_CELLS = 12;
const NAME_CHARS = 48;

interface SpendOptions extends ProjectOptions {
  by: string;
  period?: keyof typeof PERIODS;
  from?: string;
  to?: string;
  forecast?: boolean;
  csv?: boolean;
  json?: boolean;
}

export function addSpend(program: Command): void {
  addCommand(program, 'spend [agent]', 'say what was spent and on what, or what the plans will cost', [
    'retinue spend',
    'retinue spend assistant --by plan --period week',
    'retinue spend --by person --period last-month --csv > people.csv',
    'retinue spend --forecast',
  ])
    .addOption(
      new Option('--by <what>', 'what to add up by')
        .choices(['agent', 'person', 'model', 'plan'])
        .default('agent'),
    )
    .addOption(
      new Option('--period <period>', 'a calendar period, as budgets count it (default: month)')
        .choices(Object.keys(PERIODS))
        .conflicts(['from', 'to']),
    )
    .option('--from <time>', "the beginning, such as 2027-01-01, in the server's zone")
    .option('--to <time>', 'the end, which is left out')
    .addOption(
      new Option('--forecast', "forecast each plan's next 30 days").conflicts(['by', 'period', 'from', 'to']),
    )
    .addOption(new Option('--csv', 'print CSV, for a spreadsheet').conflicts('json'))
    .option('--json', 'print JSON')
    .action(spend);
}

function spend(agent: string | undefined, options: SpendOptions): Promise<void> {
  const { by, from, to, forecast } = options;
  const period = options.period ?? (from || to ? undefined : 'month');
  const query = Object.entries(forecast ? { agent } : { agent, by, period, from, to }).flatMap(
    ([name, value]) => (value ? [[name, value] as [string, string]] : []),
  );
  const path = `/api/v1/${forecast ? 'forecast' : 'spend'}?${new URLSearchParams(query)}`;

  return withServer(options.dir, async (client) => {
    if (options.csv) {
      // As bytes, since reading it as text would take off its byte order mark.
      const bytes = await (await client.request(`${path}&format=csv`)).arrayBuffer();
      return void process.stdout.write(Buffer.from(bytes));
    }
    if (options.json) return sayJson(await client.list(path));
    if (forecast) return sayForecast(await client.list(path));
    saySpending(by, period ? PERIODS[period] : 'in that time', await client.list(path));
  });
}

function saySpending(by: string, when: string, items: SpendView[]): void {
  if (items.length === 0) return void say(`Nothing was spent ${when}.`);

  const figures = items.map(({ turns, inputTokens, cachedTokens, outputTokens }) => [
    turns,
    inputTokens,
    cachedTokens,
    outputTokens,
  ]);
  sayCosts([by.toUpperCase(), 'TURNS', 'TOKENS IN', 'CACHED', 'TOKENS OUT'], items, figures, when);

  const unpriced = items.reduce((sum, { unpricedTurns }) => sum + unpricedTurns, 0);
  if (unpriced > 0) say(`No cost was reported for ${count(unpriced, 'turn')}.`);
}

function sayForecast(items: ForecastView[]): void {
  if (items.length === 0) return void say('There are no active plans.');

  sayCosts(
    ['PLAN', 'RUNS'],
    items,
    items.map(({ runs }) => [runs]),
    'in the next 30 days, unless a budget skips some runs',
  );

  const unknown = items.filter(({ costUsd }) => costUsd === null).length;
  if (unknown > 0) say(`The cost of ${count(unknown, 'plan')} is unknown until a wake-up has reported one.`);
}

/** A table with a bar for each cost, and then the total. */
function sayCosts(
  heading: string[],
  items: (SpendView | ForecastView)[],
  figures: number[][],
  when: string,
): void {
  const most = items.reduce((highest, { costUsd }) => Math.max(highest, costUsd ?? 0), 0);
  const rows = items.map((item, at) => [
    clip(item.name, NAME_CHARS),
    ...(figures[at] ?? []).map((figure) => figure.toLocaleString('en-US')),
    item.costUsd === null
      ? 'unknown'
      : dollars(item.costUsd) + (item.estimatedUsd || item.guessedUsd ? '*' : ''),
    '█'.repeat(item.costUsd ? Math.ceil((item.costUsd / most) * BAR_CELLS) : 0),
  ]);
  sayTable([...heading, 'COST', ''], rows);

  say();
  const known = items.flatMap(({ costUsd }) => costUsd ?? []);
  if (known.length > 0) say(`${dollars(known.reduce((sum, cost) => sum + cost))} ${when}.`);
  for (const note of notesOnCost(items)) say(`* ${note}`);
}
