import type { CSSProperties, ReactNode } from 'react';
import { classes } from './classes.ts';

const SIZES = {
  sm: 'size-5 rounded-md text-[0.6875rem]',
  md: 'size-7 rounded-lg text-sm',
  lg: 'size-9 rounded-[0.625rem] text-read',
  xl: 'size-14 rounded-2xl text-2xl',
};

/** Spread so that neighbours can be told apart. */
const HUES = [25, 60, 100, 150, 185, 225, 265, 300, 340];

interface Face {
  name: string;
  profile?: { color: string | null; image: string | null };
}

/** Sets `--agent` to the book's `META COLOR`, or else to a hue that follows from the name. */
function agentColor({ name, profile }: Face): CSSProperties {
  const own = profile?.color?.match(/#[\da-f]{3,8}\b|[a-z]+\([^)]*\)|[a-z]+/i)?.[0];
  const hash = [...name].reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 1_000_003, 7);
  const color = own && CSS.supports('color', own) ? own : `oklch(0.6 0.15 ${HUES[hash % HUES.length]})`;
  return { '--agent': color } as CSSProperties;
}

/** A picture from another host is not loaded, since that would tell the host who looks, and when. */
export function Avatar({ agent, size = 'md' }: { agent: Face; size?: keyof typeof SIZES }): ReactNode {
  const image = agent.profile?.image;
  const look = classes(
    'tinted grid shrink-0 place-items-center font-semibold leading-none before:content-[attr(data-initial)]',
    SIZES[size],
  );

  if (image?.startsWith('data:image/')) {
    return <img src={image} alt="" style={agentColor(agent)} className={classes(look, 'object-cover')} />;
  }
  return (
    <span
      aria-hidden
      style={agentColor(agent)}
      className={look}
      data-initial={[...agent.name][0]?.toUpperCase()}
    />
  );
}
