import type { ReactNode } from 'react';
import type { LimitsView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useCeilings } from '../../api/overview.ts';
import { useAction } from '../../api/queries.ts';
import { Field, Input } from '../../ui/field.tsx';
import { dollars } from '../../ui/figures.ts';
import { Form, type Typed } from '../../ui/form.tsx';
import { toast } from '../../ui/toast.tsx';

const DOLLARS = { min: 0.0001, step: 'any' };

const CEILINGS = [
  {
    name: 'usdPerTurn',
    label: 'Dollars a turn',
    hint: 'With its consultations. This and the next two count only accounts that are billed by the token.',
    range: DOLLARS,
  },
  { name: 'usdPerMonth', label: 'Dollars a month', hint: 'For the whole server.', range: DOLLARS },
  {
    name: 'usdPerPersonPerMonth',
    label: 'Dollars a month for each person',
    hint: 'For their chats and their plans. Admins have it too.',
    range: DOLLARS,
  },
  {
    name: 'unattendedWindowPercent',
    label: 'Percent of a subscription',
    hint: 'Once this much of its allowance is used, unattended work leaves the rest to people.',
    range: { min: 1, max: 100 },
  },
] as const;

export function CeilingsForm({ limits }: { limits: LimitsView }): ReactNode {
  const month = useCeilings().find(({ name }) => name === 'usdPerMonth');
  const save = useAction(
    (typed: Typed) =>
      api.patch(
        'limits',
        Object.fromEntries(CEILINGS.map(({ name }) => [name, typed(name) ? Number(typed(name)) : null])),
      ),
    { isErrorShown: true, onSuccess: () => toast('The ceilings apply from now on.') },
  );

  return (
    <Form action={save} verb="Save ceilings">
      {CEILINGS.map(({ name, label, hint, range }) => (
        <Field
          key={name}
          label={label}
          hint={name === month?.name ? `${hint} So far it has spent ${dollars(month.spentUsd)}.` : hint}
        >
          <Input
            name={name}
            type="number"
            {...range}
            placeholder="None"
            defaultValue={limits[name] ?? ''}
            className="max-w-32"
          />
        </Field>
      ))}
    </Form>
  );
}
