import { useNavigate, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { AgentView, ChangedAgent } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Input } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';
import { announceMending, MendField, useMentions } from './mentions.tsx';

export interface LifeProps {
  agent: AgentView;
  onClose(): void;
}

/** The dialog that an agent's menu asks for. */
export function LifeDialog({ step, ...props }: LifeProps & { step: 'rename' | 'remove' }): ReactNode {
  return step === 'rename' ? <Rename {...props} /> : <Remove {...props} />;
}

function Rename({ agent, onClose }: LifeProps): ReactNode {
  const navigate = useNavigate();
  const address: { agent?: string } = useParams({ strict: false });
  const rename = useAction(
    (typed: Typed) =>
      api.post<ChangedAgent>(`agents/${agent.id}/rename`, { name: typed('name'), mend: !!typed('mend') }),
    {
      isErrorShown: true,
      onSuccess(changed) {
        announceMending(`${agent.name} is now ${changed.agent.name}.`, changed);
        onClose();
        // A chat's address has no name in it.
        return (
          address.agent &&
          navigate({ to: '.', params: { agent: changed.agent.slug }, search: true, replace: true })
        );
      },
    },
  );

  return (
    <Dialog
      title={`Rename ${agent.name}`}
      description="Its chats, memory, plans and file stay as they are, and old links to its pages keep working. Commands and API clients need the new name, or its id."
      onClose={onClose}
    >
      <Loaded query={useMentions(agent.id)}>
        {(mentions) => (
          <Form action={rename} verb="Rename" about={agent.id} onCancel={onClose}>
            <Field label="Name">
              <Input
                name="name"
                required
                autoFocus
                autoComplete="off"
                maxLength={200}
                defaultValue={agent.name}
              />
            </Field>
            <DefaultParent agent={agent} />
            <MendField mentions={mentions.filter(({ by }) => by !== 'path-or-id')}>
              Write the new name in these books. Otherwise they no longer find this agent.
            </MendField>
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}

function Remove({ agent, onClose }: LifeProps): ReactNode {
  const navigate = useNavigate();
  const remove = useAction(
    (typed: Typed) => api.post<ChangedAgent>(`agents/${agent.id}/remove`, { mend: !!typed('mend') }),
    {
      isErrorShown: true,
      onSuccess(changed) {
        announceMending(`${agent.name} is removed.`, changed);
        onClose();
        return navigate({ to: '/agents/$agent/book', params: { agent: agent.id } });
      },
    },
  );

  return (
    <Dialog
      title={`Remove ${agent.name}?`}
      description={`This deletes ${agent.book?.path}. The agent stops answering and waking up, and its previews stop. Its book's history, chats, memory, plans and workspace are kept, so you can restore it.`}
      onClose={onClose}
    >
      <Loaded query={useMentions(agent.id)}>
        {(mentions) => (
          <Form action={remove} verb="Remove" about={agent.id} onCancel={onClose}>
            <DefaultParent agent={agent} />
            <MendField mentions={mentions.filter(({ keyword }) => keyword !== 'DELETE')}>
              Mend these books: take it out of each TEAM, and copy its text in place of each FROM and IMPORT.
              Otherwise a TEAM gets a warning, and a book that builds on it stays on its last good version.
            </MendField>
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}

function DefaultParent({ agent }: { agent: AgentView }): ReactNode {
  return (
    agent.slug === 'adam' && (
      <Notice tone="warn">
        Every book with no FROM inherits from the one named Adam. They will all lose what this one says.
      </Notice>
    )
  );
}
