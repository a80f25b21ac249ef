import type { ReactNode } from 'react';
import type { LimitsView, ServerView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { useServer } from '../../api/session.ts';
import { Button } from '../../ui/button.tsx';
import { Field, Input } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.tsx';
import { CeilingsForm } from './ceilings.tsx';

const LIMITS = [
  {
    name: 'maxParallel',
    label: 'Turns at once',
    hint: 'On each machine. The rest wait in the queue.',
    min: 1,
    max: 1000,
  },
  { name: 'maxAttempts', label: 'Attempts at a turn', hint: 'Before it counts as failed.', min: 1, max: 100 },
  {
    name: 'unattendedTurnsPerDay',
    label: 'Unattended turns a day',
    hint: 'For each agent whose book has no BUDGET.',
    min: 0,
    max: 1_000_000,
  },
] as const;

export function Limits(): ReactNode {
  const limits = useApi<LimitsView>('limits', { refreshOn: ['server'] });
  const server = useServer().data;

  return (
    <div className="flex max-w-lg flex-col gap-8">
      <Section title="Limits" description="They apply at once, with no restart, and they last.">
        <Card className="p-4">
          <Loaded query={limits}>
            {(found) => <LimitsForm key={JSON.stringify(found)} limits={found} />}
          </Loaded>
        </Card>
      </Section>
      <Section
        title="Ceilings on spending"
        description="A turn that reaches one stops, and keeps its work. Leave a field empty for no ceiling."
      >
        <Card className="p-4">
          <Loaded query={limits}>
            {(found) => <CeilingsForm key={JSON.stringify(found)} limits={found} />}
          </Loaded>
        </Card>
      </Section>
      {server && <Pause server={server} />}
    </div>
  );
}

function LimitsForm({ limits }: { limits: LimitsView }): ReactNode {
  const isPinned = (name: string): boolean => limits.pinned.includes(name);
  const save = useAction(
    (typed: Typed) => {
      const free = LIMITS.filter(({ name }) => !isPinned(name));
      return api.patch('limits', Object.fromEntries(free.map(({ name }) => [name, Number(typed(name))])));
    },
    { isErrorShown: true, onSuccess: () => toast('The limits apply from now on.') },
  );

  return (
    <Form action={save} verb="Save limits">
      {LIMITS.map(({ name, label, hint, min, max }) => (
        <Field
          key={name}
          label={label}
          hint={isPinned(name) ? 'Set by a flag or variable. Start without it to change this here.' : hint}
        >
          <Input
            name={name}
            type="number"
            required
            min={min}
            max={max}
            defaultValue={limits[name]}
            disabled={isPinned(name)}
            className="max-w-32"
          />
        </Field>
      ))}
    </Form>
  );
}

function Pause({ server: { isPaused } }: { server: ServerView }): ReactNode {
  const toggle = useAction(() => api.post(isPaused ? 'resume' : 'pause'));

  return (
    <Section title="All agents">
      <Card className="flex items-center justify-between gap-4 p-4">
        <p className="text-muted text-sm">
          {isPaused
            ? 'Paused. Messages are kept, and wait until you resume.'
            : 'Pausing lets running turns finish, and starts no more.'}
        </p>
        <Button isBusy={toggle.isPending} onClick={() => toggle.mutate()}>
          {isPaused ? 'Resume all' : 'Pause all'}
        </Button>
      </Card>
    </Section>
  );
}
