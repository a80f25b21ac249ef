import { Pencil } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView, BudgetView } from '../../../../src/api.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button, IconButton } from '../../ui/button.tsx';
import { compact, dollars } from '../../ui/figures.ts';
import { Card, Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { BudgetForm, type Kind, useBudgets } from './budget-form.tsx';

export function Budgets({ agent }: { agent: AgentView }): ReactNode {
  const budgets = useBudgets(agent);
  const [editing, setEditing] = useState<{ kind?: Kind }>();
  const changeOf = (kind: Kind): ReactNode => (
    <IconButton
      icon={Pencil}
      size="sm"
      label={`Change the budget in ${kind.unit} per ${kind.period}`}
      onClick={() => setEditing({ kind })}
    />
  );

  return (
    <Section
      title="Budgets"
      description="One for a day, week or month limits unattended work. One for a turn limits people's messages too."
      actions={<Button onClick={() => setEditing({})}>Set a budget</Button>}
    >
      <Loaded query={budgets}>
        {({ items, perTurn }) => (
          <Card className="divide-y">
            {items.map((budget, index) => (
              <Budget key={index} budget={budget} action={changeOf(budget)} />
            ))}
            {perTurn.map((budget) => (
              <div key={budget.unit} className="flex items-center justify-between px-4 py-3.5 text-sm">
                {budget.unit === 'dollars' ? dollars(budget.amount) : `${compact(budget.amount)} tokens`} a
                turn
                {changeOf(budget)}
              </div>
            ))}
          </Card>
        )}
      </Loaded>
      {editing && <BudgetForm agent={agent} kind={editing.kind} onClose={() => setEditing(undefined)} />}
    </Section>
  );
}

function Budget({ budget, action }: { budget: BudgetView; action: ReactNode }): ReactNode {
  const { amount, unit, period, spent, resetsAt, isDefault, warning } = budget;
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
        <p className="ml-auto flex items-center gap-2 text-muted">
          <span>
            Resets <RelativeTime time={resetsAt} />
          </span>
          {action}
        </p>
      </div>
      <svg aria-hidden="true" className="h-1.5 w-full rounded-full bg-selected">
        <rect width={`${share * 100}%`} height="100%" rx={3} className={fill} />
      </svg>
      {warning && <p className="text-warn">{warning}</p>}
    </div>
  );
}
