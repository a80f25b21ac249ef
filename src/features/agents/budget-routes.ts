import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { type BudgetEdit, withBudget } from '../../book/budget-edit.ts';
import type { Definition } from '../../book/definition.ts';
import { loadLibrary } from '../../core/agents/library.ts';
import type { Core } from '../../core/core.ts';
import { type Route, route } from '../../http/route.ts';
import { BookFiles } from './book-files.ts';

const Edit = z
  .strictObject({
    amount: z.number().min(0).max(1e12).nullable().describe('Null removes the line'),
    unit: z.enum(['turns', 'tokens', 'dollars']),
    period: z.enum(['turn', 'day', 'week', 'month']),
  })
  .refine(({ amount, unit }) => unit === 'dollars' || Number.isInteger(amount ?? 0), {
    path: ['amount'],
    message: 'Turns and tokens are counted in whole numbers',
  })
  .refine(({ amount, unit, period }) => period !== 'turn' || (unit !== 'turns' && amount !== 0), {
    path: ['period'],
    message: 'A budget per turn is in tokens or dollars, and above zero',
  });

export function budgetRoutes({ agents, bookshelf }: Core): Route[] {
  const files = new BookFiles(bookshelf.options.projectDir);

  const compile = async (path: string, source: string): Promise<Definition> => {
    const { entries } = await loadLibrary({ ...bookshelf.options, drafts: new Map([[path, source]]) });
    const definition = entries.find((book) => book.path === path)?.definition;
    if (definition) return definition;
    throw refusal(`${path} has errors, so a change would not take effect. Mend the book first.`);
  };

  return [
    route({
      method: 'PUT',
      path: '/api/v1/agents/:agent/budgets',
      summary: "Set or remove an agent's budget of one unit and period, by editing its book",
      access: 'admin',
      body: Edit,
      async handle({ params, body: edit }) {
        const { path, source, revision } = files.read(agents.require(params.agent).path);
        await compile(path, source);

        const edited = withBudget(source, edit);
        if (edited === undefined) {
          throw refusal(
            `That line would change how the rest of ${path} is read, as when its keywords are in lower case. Edit the book yourself.`,
          );
        }
        if (amountIn(await compile(path, edited), edit) !== edit.amount) {
          throw refusal(`That budget comes from a book that ${path} builds on or imports. Change it there.`);
        }

        files.save(path, edited, revision);
        await bookshelf.refresh();
      },
    }),
  ];
}

function amountIn({ budgets, turnBudgets }: Definition, { unit, period }: BudgetEdit): number | null {
  const ofPeriod = period === 'turn' ? turnBudgets : budgets.filter((budget) => budget.period === period);
  return ofPeriod.find((budget) => budget.unit === unit)?.amount ?? null;
}

function refusal(message: string): Fault {
  return new Fault('conflict', 'budget_not_editable', message);
}
