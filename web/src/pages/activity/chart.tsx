import { type ReactNode, useState } from 'react';
import { Card } from '../../ui/page.tsx';

interface Bar {
  date: string;
  /** `null` where it is unknown. */
  value: number | null;
  /** The share of it that is drawn in full colour, from the bottom. By default, all. */
  part?: number;
}

interface ChartProps {
  title: string;
  bars: Bar[];
  format(amount: number): string;
  note: string;
  /** A daily budget, drawn as a line. */
  limit?: number;
}

const HEIGHT = 88;
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

function dayOf(bar: Bar | undefined): string {
  return bar ? DAY.format(new Date(bar.date)) : '';
}

/** A total, and its days as bars. A screen reader gets them as a table. */
export function Chart({ title, bars, format, note, limit }: ChartProps): ReactNode {
  const [pointedAt, setPointedAt] = useState<Bar>();
  const said = (value: number | null): string => (value === null ? 'Unknown' : format(value));

  const sum = bars.reduce((total, { value }) => total + (value ?? 0), 0);
  const total = sum === 0 && bars.some(({ value }) => value === null) ? null : sum;
  const top = Math.max(limit ?? 0, ...bars.map(({ value }) => value ?? 0)) || 1;
  const heightOf = (value: number): number => (value > 0 ? Math.max((value / top) * (HEIGHT - 4), 2) : 0);
  const across = (slots: number): string => `${(slots / bars.length) * 100}%`;

  return (
    <Card className="relative flex min-w-0 flex-col p-4">
      <h3 className="text-muted text-sm">
        {title}
        {pointedAt && ` on ${dayOf(pointedAt)}`}
      </h3>
      <p className="font-semibold text-2xl tabular-nums tracking-tight">
        {said(pointedAt ? pointedAt.value : total)}
      </p>
      <p className="mb-3 flex-1 text-muted text-xs">{note}</p>

      <svg
        aria-hidden="true"
        height={HEIGHT}
        className="w-full border-b"
        onPointerLeave={() => setPointedAt(undefined)}
      >
        {bars.map((bar, index) => {
          const box = (value: number): object => ({
            x: across(index + 0.14),
            width: across(0.72),
            y: HEIGHT - heightOf(value),
            height: heightOf(value) && heightOf(value) + 2,
            rx: 2,
          });

          return (
            <g key={bar.date} onPointerEnter={() => setPointedAt(bar)}>
              <rect
                x={across(index)}
                width={across(1)}
                height={HEIGHT}
                className="fill-transparent hover:fill-hover"
              />
              <g className="pointer-events-none fill-accent">
                {bar.value === null && (
                  <rect {...box(top / 5)} strokeDasharray="2 2" className="fill-none stroke-faint" />
                )}
                <rect {...box(bar.value ?? 0)} opacity={0.35} />
                <rect {...box(bar.part ?? bar.value ?? 0)} />
              </g>
            </g>
          );
        })}
        {limit !== undefined && (
          <line
            x2="100%"
            y1={HEIGHT - heightOf(limit)}
            y2={HEIGHT - heightOf(limit)}
            strokeDasharray="4 3"
            className="stroke-warn"
          />
        )}
      </svg>
      <p aria-hidden className="mt-1.5 flex justify-between gap-2 text-muted text-xs">
        <span>{dayOf(bars[0])}</span>
        {limit !== undefined && <span className="text-warn">Budget: {format(limit)} a day</span>}
        <span>{dayOf(bars.at(-1))}</span>
      </p>

      <div className="sr-only">
        <table>
          <caption>{title} by day</caption>
          <tbody>
            {bars.map((bar) => (
              <tr key={bar.date}>
                <th scope="row">{dayOf(bar)}</th>
                <td>{said(bar.value)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
