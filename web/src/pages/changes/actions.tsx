import { type ReactNode, useState } from 'react';
import type { ChangeView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Form } from '../../ui/form.tsx';

const ACTIONS = {
  discard: {
    verb: 'Discard',
    effect: () => "This ends the change, and removes its branch from the agent's checkouts.",
  },
  take: { verb: 'Take', effect: () => 'This puts the branch in your repository, and merges nothing.' },
  publish: {
    verb: 'Publish',
    effect: () => 'This pushes the branch, and opens a pull request or updates the open one.',
  },
  merge: {
    verb: 'Merge',
    effect: ({ base }: ChangeView) => `This merges it into ${base} in your repository.`,
  },
};
type Action = keyof typeof ACTIONS;

/** `change` is as it was read. Each action is on that head, which the server refuses once there is a later one. */
export function Actions({ change, isStale }: { change: ChangeView; isStale: boolean }): ReactNode {
  const [asked, setAsked] = useState<Action>();
  const mayDeliver = useMe().isAdmin && change.totals.commits > 0;
  const offered: Action[] = mayDeliver ? ['discard', 'take', 'publish', 'merge'] : ['discard'];

  return (
    <>
      {offered.map((action) => (
        <Button
          key={action}
          variant={action === 'merge' ? 'primary' : 'secondary'}
          disabled={isStale}
          onClick={() => setAsked(action)}
        >
          {ACTIONS[action].verb}
        </Button>
      ))}
      {asked && <Confirmation action={asked} change={change} onClose={() => setAsked(undefined)} />}
    </>
  );
}

interface ConfirmationProps {
  action: Action;
  change: ChangeView;
  onClose(): void;
}

function Confirmation({ action, change, onClose }: ConfirmationProps): ReactNode {
  const { id, head, branch, uncommitted } = change;
  const { verb, effect } = ACTIONS[action];
  const act = useAction((_: unknown) => api.post(`changes/${id}/${action}`, { head }), {
    isErrorShown: true,
    onSuccess: onClose,
  });

  return (
    <Dialog title={`${verb} ${branch} at ${head.slice(0, 10)}?`} onClose={onClose}>
      <Form action={act} verb={verb} onCancel={onClose}>
        <p className="wrap-anywhere text-muted text-sm">
          {effect(change)} {uncommitted.length > 0 && 'Its uncommitted work stays where it is.'}
        </p>
      </Form>
    </Dialog>
  );
}
