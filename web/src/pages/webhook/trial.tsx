import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { DeliveryText, Verdict } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Code } from '../../ui/code.tsx';
import { Notice } from '../../ui/notice.tsx';
import { useSettled } from '../../ui/settled.ts';
import { Loaded } from '../../ui/states.tsx';
import { type Draft, ExpressionFields } from './expressions.tsx';

/** A delivery's body, beside what the expressions as typed would make of it. */
export function Trial({ path, ...draft }: Draft & { path: string }): ReactNode {
  const delivery = useApi<DeliveryText>(path, { staleTime: Number.POSITIVE_INFINITY });
  const settled = useSettled(draft.expressions);
  const { data: verdict, error } = useQuery({
    queryKey: [path, settled],
    queryFn: () => api.post<Verdict>(`${path}/try`, settled),
    placeholderData: keepPreviousData,
  });

  return (
    <div className="grid items-start gap-4 lg:grid-cols-2 [&_pre]:max-h-96">
      <Loaded query={delivery}>{({ body }) => <Payload label="Body" text={body} />}</Loaded>

      <section aria-label="Trial" className="flex min-w-0 flex-col gap-3">
        <ExpressionFields {...draft} />
        <div aria-live="polite" className="flex flex-col gap-3">
          {error ? <Notice tone="bad">{error.message}</Notice> : verdict && <Result {...verdict} />}
        </div>
        <p className="text-muted text-xs">
          This is a trial. To keep the expressions, save the webhook below.
        </p>
      </section>
    </div>
  );
}

function Result({ outcome, reason, selection, subject }: Verdict): ReactNode {
  if (outcome !== 'accepted') {
    return (
      <Notice tone={outcome === 'error' ? 'warn' : 'neutral'} title="It would not reach the agent.">
        {reason}
      </Notice>
    );
  }

  const chat = subject === null ? "the webhook's own chat" : `the chat for “${subject}”`;
  return (
    <>
      <Notice tone={reason ? 'warn' : 'good'} title={`It would reach the agent, in ${chat}.`}>
        {reason}
      </Notice>
      {selection !== null && <Payload label="What the agent gets" text={selection} />}
    </>
  );
}

function Payload({ label, text }: { label: string; text: string }): ReactNode {
  const json = indented(text);
  return <Code label={label} text={json ?? text} language={json && 'json'} />;
}

/** JSON laid out for reading, unless that would round one of its numbers. */
function indented(text: string): string | undefined {
  try {
    return /[:,[]\s*-?\d{16}/.test(text) ? undefined : JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return undefined;
  }
}
