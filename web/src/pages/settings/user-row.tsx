import { Ellipsis, KeyRound, Link2, LogOut, Shield, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { UserView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Badge } from '../../ui/badge.tsx';
import { IconButton } from '../../ui/button.tsx';
import { Confirm, Dialog } from '../../ui/dialog.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Menu, MenuItem, MenuSeparator } from '../../ui/menu.tsx';
import { toast } from '../../ui/toast.tsx';
import { NewPassword } from './new-password.tsx';

export function UserRow({ user, onLink }: { user: UserView; onLink(): void }): ReactNode {
  const { id, name, role, hasPassword } = user;
  const isMe = useMe().id === id;
  const isAdmin = role === 'admin';
  const [asking, setAsking] = useState<'password' | 'role' | 'removal'>();
  const close = (): void => setAsking(undefined);

  const changeRole = useAction(() => api.patch(`users/${id}`, { role: isAdmin ? 'member' : 'admin' }), {
    onSuccess: close,
  });
  const remove = useAction(() => api.delete(`users/${id}`), { onSuccess: close });
  const signOut = useAction(() => api.delete(`users/${id}/sessions`), {
    onSuccess: () => toast(`${name} is signed out everywhere.`),
  });
  const setPassword = useAction((typed: Typed) => api.patch(`users/${id}`, { password: typed('password') }), {
    isErrorShown: true,
    onSuccess() {
      close();
      toast(`The password of ${name} is set.`);
    },
  });

  return (
    <li className="flex items-center gap-3 py-2.5 pr-2.5 pl-4">
      <Avatar agent={user} />
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">
          {name} {isMe && <span className="font-normal text-muted">(you)</span>}
        </p>
        <p className="text-muted text-xs">Signs in by {hasPassword ? 'password' : 'link'}</p>
      </div>
      <Badge tone={isAdmin ? 'accent' : 'neutral'}>{isAdmin ? 'Admin' : 'Member'}</Badge>

      <Menu trigger={<IconButton icon={Ellipsis} label={`Manage ${name}`} />}>
        <MenuItem icon={Link2} onSelect={onLink}>
          Make a sign-in link
        </MenuItem>
        <MenuItem icon={KeyRound} onSelect={() => setAsking('password')}>
          Set a password
        </MenuItem>
        <MenuItem icon={Shield} onSelect={() => setAsking('role')}>
          {isAdmin ? 'Make a member' : 'Make an admin'}
        </MenuItem>
        <MenuItem icon={LogOut} onSelect={() => signOut.mutate()}>
          Sign out everywhere
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Trash2} isDanger onSelect={() => setAsking('removal')}>
          Remove
        </MenuItem>
      </Menu>

      {asking === 'password' && (
        <Dialog
          title={`Set a password for ${name}`}
          description="It ends their sessions. Their keys go on working."
          onClose={close}
        >
          <Form action={setPassword} verb="Set password" onCancel={close}>
            <NewPassword />
          </Form>
        </Dialog>
      )}
      {asking === 'role' && (
        <Confirm
          title={`Make ${name} ${isAdmin ? 'a member' : 'an admin'}?`}
          description={
            isAdmin
              ? 'A member sees only their own chats, and no private agent.'
              : 'An admin reads every chat and edits books, and so can run code on this machine.'
          }
          verb="Change role"
          isBusy={changeRole.isPending}
          onConfirm={() => changeRole.mutate()}
          onClose={close}
        />
      )}
      {asking === 'removal' && (
        <Confirm
          title={`Remove ${name}?`}
          description="Their sessions and keys end at once. Their chats stay, for admins."
          verb="Remove"
          isBusy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={close}
        />
      )}
    </li>
  );
}
