import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { AgentView, BudgetsView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Input, Select } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.tsx';

/** A book has at most one budget of each kind. */
export interface Kind {
  unit: string;
  period: string;
}

export function useBudgets(agent: AgentView | undefined): UseQueryResult<BudgetsView> {
  return useApi(`agents/${agent?.id}/budgets`, {
    enabled: !!agent,
    refreshOn: ['turns', 'agents', 'server'],
  });
}

export function BudgetForm({
  agent,
  kind,
  onClose,
}: {
  agent: AgentView;
  kind?: Kind;
  onClose(): void;
}): ReactNode {
  const budgets = useBudgets(agent);
  return (
    <Dialog
      title={`A budget for ${agent.name}`}
      description="Saving changes one BUDGET line in its book."
      onClose={onClose}
    >
      <Loaded query={budgets}>
        {({ items, perTurn }) => (
          <Fields
            agent={agent}
            written={[...items.filter(({ isDefault }) => !isDefault), ...perTurn]}
            first={kind}
            onClose={onClose}
          />
        )}
      </Loaded>
    </Dialog>
  );
}

interface FieldsProps {
  agent: AgentView;
  /** The budgets that its book has. */
  written: (Kind & { amount: number })[];
  first: Kind | undefined;
  onClose(): void;
}

function Fields({ agent, written, first, onClose }: FieldsProps): ReactNode {
  const [{ unit, period }, setKind] = useState<Kind>(
    first ?? written[0] ?? { unit: 'dollars', period: 'month' },
  );
  const current = written.find((budget) => budget.unit === unit && budget.period === period);

  const save = useAction(
    (typed: Typed) =>
      api.put(`agents/${agent.id}/budgets`, {
        amount: typed('amount') ? Number(typed('amount')) : null,
        unit,
        period,
      }),
    {
      isErrorShown: true,
      onSuccess() {
        toast('The book is saved.', 'good');
        onClose();
      },
    },
  );

  return (
    <Form
      action={save}
      verb="Save budget"
      about={`${agent.id} ${first?.unit} ${first?.period}`}
      onCancel={onClose}
    >
      <div className="grid grid-cols-2 gap-4">
        <Field label="Counted in">
          <Select value={unit} onChange={({ target }) => setKind({ unit: target.value, period })}>
            <option value="dollars">Dollars</option>
            <option value="tokens">Tokens</option>
            <option value="turns" disabled={period === 'turn'}>
              Turns
            </option>
          </Select>
        </Field>
        <Field label="For each">
          <Select value={period} onChange={({ target }) => setKind({ unit, period: target.value })}>
            <option value="turn" disabled={unit === 'turns'}>
              Turn
            </option>
            <option value="day">Day</option>
            <option value="week">Week</option>
            <option value="month">Month</option>
          </Select>
        </Field>
      </div>
      <Field
        label="Amount"
        hint={
          current
            ? 'Leave it empty to remove this budget.'
            : "This is added to the book's other budgets, if it has any."
        }
      >
        <Input
          key={current && `${unit} ${period}`}
          name="amount"
          type="number"
          min={0}
          step={unit === 'dollars' ? 'any' : 1}
          required={!current}
          defaultValue={current?.amount}
        />
      </Field>
    </Form>
  );
}
