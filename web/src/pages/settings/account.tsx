import type { ReactNode } from 'react';
import type { UserView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Field, Input } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.tsx';
import { ZoneInput } from '../../ui/zone-input.tsx';
import { NewPassword } from './new-password.tsx';

export function Account(): ReactNode {
  return (
    <Loaded query={useApi<UserView>('me')}>
      {(me) => (
        <div className="flex max-w-lg flex-col gap-8">
          <Zone me={me} />
          <Password me={me} />
        </div>
      )}
    </Loaded>
  );
}

function Zone({ me }: { me: UserView }): ReactNode {
  const save = useAction((typed: Typed) => api.patch('me', { timeZone: typed('zone') }), {
    isErrorShown: true,
    onSuccess: () => toast('Your time zone is saved.'),
  });

  return (
    <Section title="You" description={`Your name is ${me.name}, and your role is ${me.role}.`}>
      <Card className="p-4">
        <Form action={save} verb="Save">
          <Field label="Time zone" hint="What an agent takes “tomorrow at nine” to mean when you say it.">
            <ZoneInput name="zone" required defaultValue={me.timeZone ?? ''} />
          </Field>
        </Form>
      </Card>
    </Section>
  );
}

function Password({ me }: { me: UserView }): ReactNode {
  const save = useAction(
    (typed: Typed) => api.put('me/password', { current: typed('current'), password: typed('password') }),
    {
      isErrorShown: true,
      onSuccess: () => toast('Your password is set, and your other sessions have ended.'),
    },
  );

  return (
    <Section
      title="Password"
      description={
        me.hasPassword
          ? 'Changing it signs you out everywhere else.'
          : 'You have none yet, and sign in by a link.'
      }
    >
      <Card className="p-4">
        <Form action={save} verb={me.hasPassword ? 'Change password' : 'Set password'} isClearedAfter>
          {/* Tells a password manager whose it is. */}
          <input hidden readOnly autoComplete="username" value={me.name} />
          {me.hasPassword && (
            <Field label="Current password">
              <Input name="current" type="password" autoComplete="current-password" required />
            </Field>
          )}
          <NewPassword />
        </Form>
      </Card>
    </Section>
  );
}
