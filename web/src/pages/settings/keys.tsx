import { KeyRound, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { KeyView, NewKey, UserView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Input, Select } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Revocable } from './revocable.tsx';
import { Secrets } from './secrets.tsx';

export function Keys(): ReactNode {
  const query = usePages<KeyView>('keys');
  const [isMaking, setMaking] = useState(false);

  return (
    <Section
      title="API keys"
      description="For scripts and other programs. A key may do whatever its user may."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setMaking(true)}>
          New key
        </Button>
      }
    >
      <Rows
        query={query}
        empty={
          <Empty icon={KeyRound} title="No keys yet">
            Make one for each program, so that you can revoke it alone.
          </Empty>
        }
      >
        {({ id, label, user, createdAt }) => (
          <Revocable key={id} icon={KeyRound} label={label} path={`keys/${id}`}>
            Acts as {user} · made <RelativeTime time={createdAt} />
          </Revocable>
        )}
      </Rows>
      {isMaking && <MakeKey onClose={() => setMaking(false)} />}
    </Section>
  );
}

function MakeKey({ onClose }: { onClose(): void }): ReactNode {
  const me = useMe();
  const users = usePages<UserView>('users?limit=1000', { enabled: me.isAdmin }).data ?? [];
  const make = useAction(
    (typed: Typed) => api.post<NewKey>('keys', { label: typed('label'), user: typed('user') || undefined }),
    {
      isErrorShown: true,
    },
  );

  if (make.data) {
    const description = 'Copy it now: it is not shown again. Send it as “Authorization: Bearer KEY”.';
    return (
      <Secrets
        title="Your new key"
        description={description}
        secrets={{ Key: make.data.key }}
        onClose={onClose}
      />
    );
  }

  return (
    <Dialog title="New API key" onClose={onClose}>
      <Form action={make} verb="Make key" onCancel={onClose}>
        <Field label="What it is for">
          <Input name="label" required maxLength={100} autoComplete="off" placeholder="Nightly script" />
        </Field>
        {users.length > 1 && (
          <Field label="Acts as">
            <Select name="user" defaultValue={me.id}>
              {users.map(({ id, name, role }) => (
                <option key={id} value={id}>
                  {name} ({role})
                </option>
              ))}
            </Select>
          </Field>
        )}
      </Form>
    </Dialog>
  );
}
