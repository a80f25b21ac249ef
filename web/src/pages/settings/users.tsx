import { UserPlus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { UserView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Input, Select } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { NewPassword } from './new-password.tsx';
import { Secrets } from './secrets.tsx';
import { UserRow } from './user-row.tsx';

export function Users(): ReactNode {
  const query = usePages<UserView>('users');
  const [isAdding, setAdding] = useState(false);
  const link = useAction(async ({ id, name }: UserView) => ({
    name,
    ...(await api.post<{ url: string }>('sign-in-links', { user: id })),
  }));

  return (
    <Section
      title="Users"
      description="Members chat, and see only their own chats. Admins see and change everything."
      actions={
        <Button variant="primary" icon={UserPlus} onClick={() => setAdding(true)}>
          Add user
        </Button>
      }
    >
      <Rows query={query}>
        {(user) => <UserRow key={user.id} user={user} onLink={() => link.mutate(user)} />}
      </Rows>

      {isAdding && (
        <AddUser onAdded={(user) => user.hasPassword || link.mutate(user)} onClose={() => setAdding(false)} />
      )}
      {link.data && (
        <Secrets
          title={`Sign-in link for ${link.data.name}`}
          description="It works once, within an hour. They can then set a password in Settings."
          secrets={{ Link: link.data.url }}
          onClose={link.reset}
        />
      )}
    </Section>
  );
}

function AddUser({ onAdded, onClose }: { onAdded(user: UserView): void; onClose(): void }): ReactNode {
  const add = useAction(
    (typed: Typed) =>
      api.post<UserView>('users', {
        name: typed('name'),
        role: typed('role'),
        password: typed('password') || undefined,
      }),
    {
      isErrorShown: true,
      onSuccess(user) {
        onClose();
        onAdded(user);
      },
    },
  );

  return (
    <Dialog title="Add a user" onClose={onClose}>
      <Form action={add} verb="Add" onCancel={onClose}>
        <Field label="Name">
          <Input name="name" required maxLength={64} autoComplete="off" autoCapitalize="none" />
        </Field>
        <Field label="Role" hint="An admin edits books, and so can run code on this machine.">
          <Select name="role">
            <option value="member">Member</option>
            <option value="admin">Admin</option>
          </Select>
        </Field>
        <NewPassword isOptional />
        <Notice tone="warn" title="Add only people you trust">
          An agent acts for a member with all of its own permissions, keys and MCP servers. Only the sandbox
          keeps its commands out of other people’s workspaces.
        </Notice>
      </Form>
    </Dialog>
  );
}
