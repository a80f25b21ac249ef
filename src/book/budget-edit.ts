import type { Budget } from './definition.ts';
import { type Block, parse } from './parse.ts';
import { readBudget } from './readers/running.ts';

export interface BudgetEdit {
  /** `null` takes the budget away. */
  amount: number | null;
  unit: Budget['unit'];
  period: Budget['period'] | 'turn';
}

/**
 * The text of a book with no errors, with its `BUDGET` of that unit and period set or removed. Gives nothing if that
 * would change how the rest of the book is read, as it does where keywords are in lower case.
 */
export function withBudget(source: string, edit: BudgetEdit): string | undefined {
  const { blocks } = parse(source);
  const budgets = blocks.filter(({ keyword }) => keyword === 'BUDGET');
  const replaced = budgets.filter((block) => isAbout(block, edit));
  const lines = source.split('\n');

  let added = edit.amount === null ? [] : [lineOf({ ...edit, amount: edit.amount })];
  for (const { line, contentLine } of replaced.toReversed()) {
    lines.splice(line - 1, contentLine - line + 1, ...added);
    added = [];
  }

  if (added.length > 0) {
    const [lastBudget, last] = [budgets.at(-1), blocks.at(-1)];
    if (lastBudget) lines.splice(lastBudget.contentLine, 0, ...added);
    else if (last?.keyword === 'CLOSED') lines.splice(last.line - 1, 0, ...added, '');
    else lines.splice(lines.findLastIndex((line) => line.trim() !== '') + 1, Infinity, '', ...added, '');
  }

  const edited = lines.join('\n');
  return restOf(parse(edited).blocks) === restOf(blocks) ? edited : undefined;
}

function isAbout({ content }: Block, { unit, period }: BudgetEdit): boolean {
  const budget = readBudget(content);
  return budget.unit === unit && ('period' in budget ? budget.period : 'turn') === period;
}

function lineOf({ amount, unit, period }: BudgetEdit & { amount: number }): string {
  const isMoney = unit === 'dollars';
  const minimumFractionDigits = Number.isInteger(amount) ? 0 : 2;
  const figure = amount.toLocaleString('en-US', { minimumFractionDigits, maximumFractionDigits: 20 });
  return `BUDGET ${isMoney ? `$${figure}` : `${figure} ${amount === 1 ? unit.slice(0, -1) : unit}`} per ${period}`;
}

function restOf(blocks: Block[]): string {
  return JSON.stringify(
    blocks.filter(({ keyword }) => keyword !== 'BUDGET').map(({ keyword, content }) => [keyword, content]),
  );
}
