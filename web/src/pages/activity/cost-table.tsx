import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { type ForecastView, notesOnCost } from '../../../../src/api.ts';
import { apiUrl, withQuery } from '../../api/client.ts';
import { Badge } from '../../ui/badge.tsx';
import { buttonClass } from '../../ui/button.tsx';
import { dollars } from '../../ui/figures.ts';
import { Card } from '../../ui/page.tsx';

type Cost = Pick<ForecastView, 'name' | 'costUsd' | 'estimatedUsd' | 'guessedUsd'>;

interface CostTableProps<Item> {
  /** What each row is. */
  subject: string;
  items: Item[];
  /** The columns before the cost, by their headings. A phone shows only the first. */
  figures: Record<string, (item: Item) => string>;
  action?(item: Item): ReactNode;
  note?: string | false;
}

const FIGURE = 'whitespace-nowrap px-3 py-2.5 text-right tabular-nums';

/** Costs as a chart of bars, with their figures and their total. */
export function CostTable<Item extends Cost>({
  subject,
  items,
  figures,
  action,
  note,
}: CostTableProps<Item>): ReactNode {
  const known = items.flatMap(({ costUsd }) => costUsd ?? []);
  const most = known.reduce((highest, cost) => Math.max(highest, cost), 0);
  const columns = Object.entries(figures).map(([heading, figureOf], at) => ({
    heading,
    figureOf,
    look: at > 0 ? `${FIGURE} max-md:hidden` : FIGURE,
  }));

  return (
    <Card className="overflow-hidden text-sm">
      <table className="w-full">
        <thead className="border-b text-muted text-xs [&_th]:font-normal">
          <tr>
            <th className="w-full px-4 text-left capitalize">{subject}</th>
            {columns.map(({ heading, look }) => (
              <th key={heading} className={look}>
                {heading}
              </th>
            ))}
            <th className={FIGURE}>Cost</th>
            {action && <td />}
          </tr>
        </thead>
        <tbody className="divide-y">
          {items.map((item, at) => (
            <tr key={at}>
              <th scope="row" className="max-w-0 px-4 py-2.5 text-left font-medium">
                <span className="flex flex-wrap items-center gap-x-2">
                  <span className="truncate" title={item.name}>
                    {item.name}
                  </span>
                  {item.estimatedUsd > 0 && <Badge>Estimate</Badge>}
                  {item.guessedUsd > 0 && <Badge tone="warn">Price unknown</Badge>}
                </span>
                <Bar {...item} most={most} />
              </th>
              {columns.map(({ heading, figureOf, look }) => (
                <td key={heading} className={`${look} text-muted`}>
                  {figureOf(item)}
                </td>
              ))}
              <td className={FIGURE}>{item.costUsd === null ? 'Unknown' : dollars(item.costUsd)}</td>
              {action && <td className="pr-2">{action(item)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
      <p className="border-t bg-sunken px-4 py-2.5 text-muted">
        {known.length > 0 && (
          <span className="font-medium text-ink">
            {dollars(known.reduce((sum, cost) => sum + cost))} in all.{' '}
          </span>
        )}
        {[...notesOnCost(items), note].filter(Boolean).join(' ')}
      </p>
    </Card>
  );
}

/** What is billed at a known price is solid. */
function Bar({ costUsd, estimatedUsd, guessedUsd, most }: Cost & { most: number }): ReactNode {
  const widthOf = (amount: number): string => `${(Math.max(amount, 0) / (most || 1)) * 100}%`;
  return (
    <svg aria-hidden="true" className="mt-1.5 h-1.5 w-full fill-accent">
      <rect width={widthOf(costUsd ?? 0)} height="100%" rx={3} opacity={0.35} />
      <rect width={widthOf((costUsd ?? 0) - estimatedUsd - guessedUsd)} height="100%" rx={3} />
    </svg>
  );
}

export function CsvLink({ path }: { path: string }): ReactNode {
  return (
    <a href={apiUrl(withQuery(path, { format: 'csv' }))} download className={buttonClass()}>
      <Download className="size-3.5" />
      CSV
    </a>
  );
}
