import { ArrowDown } from 'lucide-react';
import {
  type MouseEvent,
  type ReactNode,
  type Ref,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { IconButton } from '../../ui/button.tsx';
import { ToEndContext } from './context.ts';

const NEAR_END_PX = 40;

export interface ScrollerHandle {
  toEnd(): void;
}

interface ScrollerProps {
  ref?: Ref<ScrollerHandle>;
  /** Changes when something is added at the top. */
  topKey: unknown;
  /** The same for the bottom. It is `null` once that is the end of the chat. */
  bottomKey: unknown;
  /** Goes to the end of the chat while that is not here. */
  onLeave(): void;
  children: ReactNode;
}

/** Follows the end while the reader is there, and otherwise keeps still, whatever is added at either end. */
export function Scroller({ ref, topKey, bottomKey, onLeave, children }: ScrollerProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const place = useRef({ isFollowing: true, top: 0, height: 0 });
  const [isAway, setAway] = useState(false);

  const hasEnd = useRef(false);

  function toEnd(): void {
    place.current.isFollowing = hasEnd.current;
    if (hasEnd.current) frame.current?.scrollTo({ top: frame.current.scrollHeight });
    else onLeave();
  }
  useImperativeHandle(ref, () => ({ toEnd }));

  function onScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    // Growing text also moves the end away, but only the reader moves the view up.
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) place.current.isFollowing = hasEnd.current;
    else if (scrollTop < place.current.top) place.current.isFollowing = false;

    place.current.top = scrollTop;
    setAway(!place.current.isFollowing);
  }

  /** What is unfolded should open under the pointer, rather than push itself out of the top. */
  function onClick({ target }: MouseEvent): void {
    if (target instanceof Element && target.closest('[aria-expanded=false]')) {
      place.current.isFollowing = false;
    }
  }

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;

    const isFirst = place.current.height === 0;
    element.scrollTop += element.scrollHeight - place.current.height;
    const sought = isFirst && element.querySelector('[data-sought]');
    if (sought)
      sought.scrollIntoView({ block: sought.clientHeight < element.clientHeight ? 'center' : 'start' });

    const isFollowing = place.current.isFollowing && !sought;
    place.current = { isFollowing, top: element.scrollTop, height: element.scrollHeight };
  }, [topKey]);

  useLayoutEffect(() => {
    hasEnd.current = bottomKey === null;
    place.current.height = frame.current?.scrollHeight ?? 0;
  }, [bottomKey]);

  useEffect(() => {
    const element = frame.current;
    if (!element) return;

    const observer = new ResizeObserver(() => {
      place.current.height = element.scrollHeight;
      if (place.current.isFollowing) element.scrollTop = element.scrollHeight;
      else onScroll(element);
    });
    for (const observed of [element, ...element.children]) observer.observe(observed);
    return () => observer.disconnect();
  }, []);

  return (
    <div className="relative min-h-0 flex-1">
      <section
        ref={frame}
        aria-label="Messages"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard
        tabIndex={0}
        className="relative h-full overflow-y-auto -outline-offset-2 [overflow-anchor:none]"
        onClickCapture={onClick}
        onScroll={({ currentTarget }) => onScroll(currentTarget)}
      >
        <div className="mx-auto flex min-h-full max-w-3xl flex-col gap-5 px-4 pt-7 pb-5 md:px-6">
          <ToEndContext value={toEnd}>{children}</ToEndContext>
        </div>
      </section>
      {isAway && (
        <IconButton
          icon={ArrowDown}
          label="Go to the end"
          variant="secondary"
          className="absolute inset-x-0 bottom-3 mx-auto animate-appear rounded-full!"
          onClick={toEnd}
        />
      )}
    </div>
  );
}
