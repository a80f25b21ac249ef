import { RefreshCw, ScrollText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { LogEntry } from '../../../../src/api.ts';
import { usePages } from '../../api/queries.ts';
import { IconButton } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { Select } from '../../ui/field.tsx';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';

const COLORS: Record<string, string> = { warn: 'text-warn', error: 'text-bad' };
const TIME = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: '2-digit',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
});

export function Logs(): ReactNode {
  const [name, setName] = useState('server');
  const query = usePages<LogEntry>(`logs?name=${name}`);

  return (
    <Section
      title="Logs"
      description="Newest first. The whole files are in .retinue/logs."
      actions={
        <>
          <Select aria-label="Log" value={name} onChange={({ target }) => setName(target.value)}>
            <option value="server">Server</option>
            <option value="runner">Turns and harnesses</option>
          </Select>
          <IconButton
            variant="secondary"
            icon={RefreshCw}
            label="Read again"
            onClick={() => query.refetch()}
          />
        </>
      }
    >
      <Rows query={query} empty={<Empty icon={ScrollText} title="Nothing is logged yet" />}>
        {({ time, level, text }, index) => (
          <li key={index} className="font-mono text-xs/5 flex flex-wrap gap-x-3 px-4 py-1.5">
            <time dateTime={time} className="text-muted">
              {TIME.format(new Date(time))}
            </time>
            <span className={classes('w-10', COLORS[level] ?? 'text-muted')}>{level}</span>
            <span className="wrap-anywhere flex-1 basis-64 whitespace-pre-wrap">{text}</span>
          </li>
        )}
      </Rows>
    </Section>
  );
}
