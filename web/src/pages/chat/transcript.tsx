import { useMutation } from '@tanstack/react-query';
import { Moon } from 'lucide-react';
import { type ReactNode, type Ref, use, useEffect, useRef } from 'react';
import { Button } from '../../ui/button.tsx';
import { Disclosure } from '../../ui/disclosure.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { SettingContext } from './context.ts';
import { ExchangeView } from './exchange.tsx';
import { type Exchange, holds, withSteers } from './exchanges.ts';
import { Scroller, type ScrollerHandle } from './scroller.tsx';
import type { Transcript } from './use-transcript.ts';

/** With fewer, the pages fold to so little that reading on by itself might never stop. */
const EAGER_RUNS = 4;

interface TranscriptProps {
  ref?: Ref<ScrollerHandle>;
  transcript: Transcript;
  readOlder(): Promise<void>;
  /** What stands above the first message. */
  children?: ReactNode;
}

export function TranscriptView({
  ref,
  transcript: { exchanges, older },
  readOlder,
  children,
}: TranscriptProps): ReactNode {
  // A reply whose question is on the next page waits for it, so that nothing shifts when it comes.
  const whole = older
    ? exchanges.filter((exchange, index) => index > 0 || exchange.question || exchanges.length === 1)
    : exchanges;
  const runs = foldQuiet(withSteers(whole));
  const latest = exchanges.at(-1);

  return (
    <Scroller ref={ref} topKey={older}>
      {older ? <Older key={older} read={readOlder} isEager={runs.length >= EAGER_RUNS} /> : children}
      {runs.map(([first, ...rest]) =>
        first.turn?.isQuiet ? (
          <Quiet key={first.id} exchanges={[first, ...rest]} />
        ) : (
          <ExchangeView key={first.id} exchange={first} />
        ),
      )}
      <p role="status" className="sr-only">
        {latest?.turn && `The latest message is ${latest.turn.state}.`}
      </p>
    </Scroller>
  );
}

type Run = [Exchange, ...Exchange[]];

function foldQuiet(exchanges: Exchange[]): Run[] {
  const runs: Run[] = [];
  for (const exchange of exchanges) {
    const run = runs.at(-1);
    if (exchange.turn?.isQuiet && run?.[0].turn?.isQuiet) run.push(exchange);
    else runs.push([exchange]);
  }
  return runs;
}

function Quiet({ exchanges }: { exchanges: Run }): ReactNode {
  const { soughtId } = use(SettingContext);
  const time = exchanges.at(-1)?.turn?.endedAt;
  const summary = (
    <>
      <Moon className="size-3.5" />
      <span className="truncate">
        {exchanges.length === 1 ? '1 quiet wake-up, ' : `${exchanges.length} quiet wake-ups, the last `}
        {time && <RelativeTime time={time} />}
      </span>
    </>
  );

  return (
    <Disclosure summary={summary} isOpenAtFirst={exchanges.some((exchange) => holds(exchange, soughtId))}>
      {exchanges.map((exchange) => (
        <ExchangeView key={exchange.id} exchange={exchange} />
      ))}
    </Disclosure>
  );
}

/** If eager, it reads on by itself as it nears the view. */
function Older({ read, isEager }: { read(): Promise<void>; isEager: boolean }): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  const { mutate, isPending, error } = useMutation({ mutationFn: read });

  useEffect(() => {
    if (!button.current || !isEager) return;

    const options = { root: button.current.closest('section'), rootMargin: '400px' };
    const observer = new IntersectionObserver(([entry]) => entry?.isIntersecting && mutate(), options);
    observer.observe(button.current);
    return () => observer.disconnect();
  }, [isEager, mutate]);

  return (
    <Button
      ref={button}
      variant="ghost"
      size="sm"
      className="self-center"
      isBusy={isPending}
      onClick={() => mutate()}
    >
      {error ? 'Earlier messages did not load. Try again' : 'Earlier messages'}
    </Button>
  );
}
