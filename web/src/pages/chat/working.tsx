import { Hourglass, RotateCw } from 'lucide-react';
import { type ReactNode, use, useEffect, useState } from 'react';
import type { Silence, TurnView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { Button } from '../../ui/button.tsx';
import { plural } from '../../ui/figures.ts';
import { Notice } from '../../ui/notice.tsx';
import { useSettled } from '../../ui/settled.ts';
import { SettingContext, ToEndContext } from './context.ts';
import type { Exchange } from './exchanges.ts';

const THINKING_MESSAGE_MS = 4000;
const MINUTE_MS = 60_000;
/** How long a turn stands still before the server is asked about it, and then how often. */
const LULL_MS = 10_000;

export type Progress = Pick<Exchange, 'attempt' | 'text' | 'thinking' | 'toolCalls'>;

/** A running turn: that it works, or how long it has been silent. */
export function Working({ turn, progress }: { turn: TurnView; progress: Progress }): ReactNode {
  const { attempt, text, thinking, toolCalls } = progress;
  const running = toolCalls.filter(({ state }) => state === 'running');
  const mark = [attempt, text.length, thinking.length, toolCalls.length, running.length].join();
  const isLull = useSettled(mark, LULL_MS) === mark && running.length === 0;

  return (
    <>
      <Pulse attempts={turn.attempts} hasText={text !== ''} />
      {isLull && <Silent turn={turn} />}
    </>
  );
}

function Pulse({ attempts, hasText }: { attempts: number; hasText: boolean }): ReactNode {
  const messages = use(SettingContext).agent?.profile.thinkingMessages ?? [];
  const [count, setCount] = useState(0);

  useEffect(() => {
    const timer = setInterval(() => setCount((earlier) => earlier + 1), THINKING_MESSAGE_MS);
    return () => clearInterval(timer);
  }, []);

  return (
    <p className="flex min-h-7 items-center gap-2 text-muted text-sm not-last:hidden">
      <span className="mx-[3px] size-2 shrink-0 animate-pulse rounded-full bg-accent" />
      <span className={hasText ? 'sr-only' : undefined}>
        {messages[count % messages.length] ?? 'Working…'}
      </span>
      {attempts > 1 && <span>Attempt {attempts}</span>}
    </p>
  );
}

function Silent({ turn }: { turn: TurnView }): ReactNode {
  const { isAdmin } = useMe();
  const toEnd = use(ToEndContext);
  const { data } = useApi<Silence>(`turns/${turn.id}/silence`, { refetchInterval: LULL_MS, gcTime: 0 });

  const restart = useAction(
    async () => {
      const { state } = await api.post<TurnView>(`turns/${turn.id}/cancel`);
      if (state !== 'answered') await api.post(`turns/${turn.id}/retry`);
    },
    { onSuccess: toEnd },
  );
  if (!data || data.silentMs < MINUTE_MS) return null;

  const minutes = (ms: number): string => plural(Math.floor(ms / MINUTE_MS), 'minute');
  const button = turn.source !== 'teammate' && !turn.isDelegated && (
    <Button size="sm" icon={RotateCw} isBusy={restart.isPending} onClick={() => restart.mutate()}>
      Stop and retry
    </Button>
  );

  return (
    <Notice tone="warn" icon={Hourglass} title={`Silent for ${minutes(data.silentMs)}`} actions={button}>
      The model may be thinking, overloaded or stuck. After {minutes(data.limitMs)} this attempt is stopped.
      If it keeps happening, {isAdmin ? 'name another MODEL in the book' : 'tell an admin'}.
    </Notice>
  );
}
