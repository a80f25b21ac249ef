import { Wallet } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { CeilingView } from '../../../src/api.ts';
import { api } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Input } from '../ui/field.tsx';
import { dollars } from '../ui/figures.ts';
import { Form, type Typed } from '../ui/form.tsx';
import { Notice } from '../ui/notice.tsx';
import { fullTime } from '../ui/time.tsx';
import { toast } from '../ui/toast.tsx';

/** A monthly ceiling that is near or reached, with the way to raise it. */
export function CeilingNotice({ ceiling }: { ceiling: CeilingView }): ReactNode {
  const { person, amountUsd, spentUsd, state, resetsAt } = ceiling;
  const [isRaising, setIsRaising] = useState(false);
  const isReached = state === 'reached';
  const work = `${person ? 'their ' : ''}work that is billed by the token`;

  return (
    <>
      <Notice
        tone={isReached ? 'bad' : 'warn'}
        icon={Wallet}
        title={`${person ?? 'The server'} has spent ${dollars(spentUsd)} of this month's ${dollars(amountUsd)}`}
        actions={
          <Button size="sm" onClick={() => setIsRaising(true)}>
            Raise the ceiling
          </Button>
        }
      >
        {isReached ? `All ${work} waits` : `At the ceiling, ${work} will wait`} until {fullTime(resetsAt)}.
      </Notice>
      {isRaising && <Raise ceiling={ceiling} onClose={() => setIsRaising(false)} />}
    </>
  );
}

function Raise({ ceiling, onClose }: { ceiling: CeilingView; onClose(): void }): ReactNode {
  const { name, person, amountUsd, spentUsd } = ceiling;
  const raise = useAction((typed: Typed) => api.patch('limits', { [name]: Number(typed('amount')) }), {
    isErrorShown: true,
    onSuccess() {
      toast('The ceiling is raised.');
      onClose();
    },
  });

  return (
    <Dialog
      title="Raise the ceiling"
      description={`It applies at once, ${person ? 'to every person and ' : 'and '}in later months too.`}
      onClose={onClose}
    >
      <Form action={raise} verb="Raise" about={name} onCancel={onClose}>
        <Field label={person ? 'Dollars a month for each person' : 'Dollars a month'}>
          <Input
            name="amount"
            type="number"
            required
            min={amountUsd}
            step="any"
            defaultValue={Math.ceil(Math.max(amountUsd, spentUsd) * 1.5)}
            className="max-w-32"
          />
        </Field>
      </Form>
    </Dialog>
  );
}
