import { Brain, Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentView, MemoryView } from '../../../../src/api.ts';
import { api, withQuery } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Badge } from '../../ui/badge.tsx';
import { IconButton } from '../../ui/button.tsx';
import { Confirm, Dialog } from '../../ui/dialog.tsx';
import { Field, Textarea } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';

/** The reader's own memory with an agent or, for an admin, that of a `member`. */
export function Entries({ agent, member }: { agent: AgentView; member?: string }): ReactNode {
  const path = `agents/${agent.id}/memory`;
  const query = usePages<MemoryView>(withQuery(path, { member }), { refreshOn: ['turns'] });

  return (
    <Rows
      query={query}
      empty={
        <Empty icon={Brain} title="Nothing remembered">
          If {agent.name} keeps a memory, the facts that it saves for later chats appear here.
        </Empty>
      }
    >
      {(entry) => (
        <Entry key={entry.number} entry={entry} path={withQuery(`${path}/${entry.number}`, { member })} />
      )}
    </Rows>
  );
}

function Entry({ entry, path }: { entry: MemoryView; path: string }): ReactNode {
  const { number, text, isShared } = entry;
  const [asking, setAsking] = useState<'edit' | 'delete'>();
  const close = (): void => setAsking(undefined);

  const remove = useAction(() => api.delete(path), { onSuccess: close });
  const save = useAction((typed: Typed) => api.patch(path, { text: typed('text') }), {
    onSuccess: close,
    isErrorShown: true,
  });

  return (
    <li className="flex items-start gap-3 py-2 pr-2 pl-4">
      <span className="min-w-4 pt-1.5 text-muted text-xs tabular-nums">{number}</span>
      <p className="wrap-anywhere flex-1 whitespace-pre-wrap py-1">{text}</p>
      <div className="flex items-center gap-1">
        {isShared && <Badge>Shared</Badge>}
        <IconButton icon={Pencil} label={`Edit entry ${number}`} onClick={() => setAsking('edit')} />
        <IconButton icon={Trash2} label={`Delete entry ${number}`} onClick={() => setAsking('delete')} />
      </div>

      {asking === 'edit' && (
        <Dialog title={`Edit entry ${number}`} isSticky onClose={close}>
          <Form action={save} verb="Save entry" about={path} onCancel={close}>
            <Field label="What to remember" hint={isShared && 'The agent knows this in everyone’s chats.'}>
              <Textarea name="text" defaultValue={text} rows={5} required maxLength={2000} />
            </Field>
          </Form>
        </Dialog>
      )}
      {asking === 'delete' && (
        <Confirm
          title={`Delete entry ${number}?`}
          description="It leaves the memory for good. The agent can still find a chat in which it was said, until you delete that too."
          verb="Delete"
          isBusy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={close}
        />
      )}
    </li>
  );
}
