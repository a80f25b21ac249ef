import type { ReactNode } from 'react';
import { classes } from './classes.ts';

const LINES: Record<string, string> = {
  '+': 'bg-good-soft text-good',
  '-': 'bg-bad-soft text-bad',
  '@': 'text-muted',
};

/** A unified diff. Long lines wrap, so that no part of a change is out of sight. */
export function Diff({ text }: { text: string }): ReactNode {
  return (
    <pre className="wrap-anywhere overflow-hidden whitespace-pre-wrap rounded-lg border bg-sunken py-2 text-xs/5">
      {text
        .replace(/\n$/, '')
        .split('\n')
        .map((line, index) => (
          <div key={index} className={classes('min-h-5 px-3', LINES[line.charAt(0)])}>
            {line}
          </div>
        ))}
    </pre>
  );
}
