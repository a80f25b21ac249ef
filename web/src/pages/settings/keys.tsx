import { KeyRound, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { KeyView, NewKey } from '../../../../src/http/routes/keys.ts';
import type { UserView } from '../../../../src/http/routes/users.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm, Dialog } from '../../ui/dialog.tsx';
import { Field, Input, Select } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { More } from '../../ui/more.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Secret } from './secret.tsx';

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
      <Card className="flex flex-col">
        <Loaded query={query}>
          {(keys) =>
            keys.length === 0 ? (
              <Empty icon={KeyRound} title="No keys yet">
                Make one for each program, so that you can revoke it alone.
              </Empty>
            ) : (
              <ul className="divide-y">
                {keys.map((key) => (
                  <KeyRow key={key.id} {...key} />
                ))}
              </ul>
            )
          }
        </Loaded>
        <More query={query} />
      </Card>
      {isMaking && <MakeKey onClose={() => setMaking(false)} />}
    </Section>
  );
}

function KeyRow({ id, label, user, createdAt }: KeyView): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const revoke = useAction(() => api.delete(`keys/${id}`), { onSuccess: () => setAsking(false) });

  return (
    <li className="flex items-center gap-3 py-2.5 pr-3 pl-4">
      <KeyRound className="text-muted" />
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{label}</p>
        <p className="truncate text-muted text-xs">
          Acts as {user} · made <RelativeTime time={createdAt} />
        </p>
      </div>
      <Button size="sm" aria-label={`Revoke ${label}`} onClick={() => setAsking(true)}>
        Revoke
      </Button>
      {isAsking && (
        <Confirm
          title={`Revoke “${label}”?`}
          description="Whatever uses it is refused from now on."
          verb="Revoke"
          isBusy={revoke.isPending}
          onConfirm={() => revoke.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </li>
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
    return <Secret title="Your new key" description={description} secret={make.data.key} onClose={onClose} />;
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
