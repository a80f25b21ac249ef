import { BellRing } from 'lucide-react';
import type { ReactNode } from 'react';
import type { DeliveryView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { plural } from '../../ui/figures.ts';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Told } from '../../ui/told.tsx';

export function Deliveries(): ReactNode {
  const query = usePages<DeliveryView>('notifications/failing', { refreshOn: ['server'] });

  return (
    <Section
      title="Failing notifications"
      description="Those that have not reached a book's NOTIFY address, or a person on a channel."
    >
      <Rows query={query} empty={<Empty icon={BellRing} title="None is failing" />}>
        {(delivery) => <Delivery key={delivery.id} {...delivery} />}
      </Rows>
    </Section>
  );
}

function Delivery({ id, title, text, address, attempts, error, nextAt, createdAt }: DeliveryView): ReactNode {
  const retry = useAction(() => api.post(`notifications/${id}/retry`));
  const drop = useAction(() => api.delete(`notifications/${id}`));

  return (
    <li className="flex flex-wrap items-center gap-2 py-2.5 pr-3 pl-4">
      <div className="wrap-anywhere flex-1 basis-64">
        <p className="font-medium">
          {title} <RelativeTime time={createdAt} className="ml-1 font-normal text-muted text-xs" />
        </p>
        <p className="line-clamp-3 text-sm">
          <Told>{text}</Told>
        </p>
        {error && <p className="text-bad text-sm">{error}</p>}
        <p className="text-muted text-xs">
          To {address} ·{' '}
          {!error ? (
            'waits behind an earlier one'
          ) : nextAt ? (
            <>
              {plural(attempts, 'attempt')} · the next <RelativeTime time={nextAt} />
            </>
          ) : (
            `${plural(attempts, 'attempt')} · given up`
          )}
        </p>
      </div>
      <Button size="sm" variant="ghost" isBusy={drop.isPending} onClick={() => drop.mutate()}>
        Drop
      </Button>
      {error && (
        <Button size="sm" isBusy={retry.isPending} onClick={() => retry.mutate()}>
          Retry now
        </Button>
      )}
    </li>
  );
}
