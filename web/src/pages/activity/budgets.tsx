import type { ReactNode } from 'react';
import type { BudgetView } from '../../../../src/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { compact, dollars } from '../../ui/figures.ts';
import { Card } from '../../ui/page.tsx';
import { RelativeTime } from '../../ui/time.tsx';

export function Budgets({ budgets }: { budgets: BudgetView[] }): ReactNode {
  return (
    <Card className="divide-y">
      {budgets.map((budget, index) => (
        <Budget key={index} {...budget} />
      ))}
    </Card>
  );
}

function Budget({ amount, unit, period, spent, resetsAt, isDefault, warning }: BudgetView): ReactNode {
  const format = unit === 'dollars' ? dollars : compact;
  const share = amount === 0 ? 1 : Math.min((spent ?? 0) / amount, 1);
  const fill = share === 1 ? 'fill-bad' : share >= 0.8 ? 'fill-warn' : 'fill-accent';

  return (
    <div className="flex flex-col gap-2 px-4 py-3.5 text-sm">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <p>
          <span className="font-medium tabular-nums">
            {spent === null ? 'An unknown part' : format(spent)}
          </span>{' '}
          of {format(amount)} {unit !== 'dollars' && unit} a {period}
        </p>
        {isDefault && <Badge>Server default</Badge>}
        {share === 1 && <Badge tone="bad">Spent</Badge>}
        <p className="ml-auto text-muted">
          Resets <RelativeTime time={resetsAt} />
        </p>
      </div>
      <svg aria-hidden="true" className="h-1.5 w-full rounded-full bg-selected">
        <rect width={`${share * 100}%`} height="100%" rx={3} className={fill} />
      </svg>
      {warning && <p className="text-warn">{warning}</p>}
    </div>
  );
}
