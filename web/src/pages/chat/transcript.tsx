import { useMutation } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { Moon } from 'lucide-react';
import { type ReactNode, type Ref, use, useEffect, useRef } from 'react';
import { Button } from '../../ui/button.tsx';
import { Disclosure } from '../../ui/disclosure.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { SettingContext } from './context.ts';
import { ExchangeView } from './exchange.tsx';
import { type Exchange, holds, withSteers } from './exchanges.ts';
import { Scroller, type ScrollerHandle } from './scroller.tsx';
import type { Side, Transcript } from './use-transcript.ts';

/** With fewer, the pages fold to so little that reading on by itself might never stop. */
const EAGER_RUNS = 4;

interface TranscriptProps {
  ref?: Ref<ScrollerHandle>;
  transcript: Transcript;
  readOn(side: Side): Promise<void>;
  /** What stands above the first message. */
  children?: ReactNode;
}

export function TranscriptView({
  ref,
  transcript: { exchanges, older, newer },
  readOn,
  children,
}: TranscriptProps): ReactNode {
  const navigate = useNavigate();
  const runs = foldQuiet(withSteers(exchanges));
  const latest = newer ? undefined : exchanges.at(-1);
  const further = { read: readOn, isEager: runs.length >= EAGER_RUNS };

  return (
    <Scroller ref={ref} topKey={older} bottomKey={newer} onLeave={() => void navigate({ to: '.' })}>
      {older ? <Further key={`older ${older}`} side="older" {...further} /> : children}
      {runs.map(([first, ...rest]) =>
        first.turn?.isQuiet ? (
          <Quiet key={first.id} exchanges={[first, ...rest]} />
        ) : (
          <ExchangeView key={first.id} exchange={first} />
        ),
      )}
      {newer && <Further key={`newer ${newer}`} side="newer" {...further} />}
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

interface FurtherProps {
  side: Side;
  read(side: Side): Promise<void>;
  isEager: boolean;
}

/** If eager, it reads on by itself as it nears the view. */
function Further({ side, read, isEager }: FurtherProps): ReactNode {
  const label = side === 'older' ? 'Earlier messages' : 'Later messages';
  const button = useRef<HTMLButtonElement>(null);
  const { mutate, isPending, error } = useMutation({ mutationFn: () => read(side) });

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
      {error ? `${label} did not load. Try again` : label}
    </Button>
  );
}
