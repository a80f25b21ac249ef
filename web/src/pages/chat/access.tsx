import { Fragment, type ReactNode } from 'react';
import type { AccessView, AgentView } from '../../../../src/api.ts';
import { useApi } from '../../api/queries.ts';
import { Notice } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';

const LINES = [
  ['Reads', 'reads'],
  ['Changes', 'changes'],
  ['Reaches', 'reaches'],
  ['Spends', 'spends'],
] as const;

/** What the agent can do, in the words of `retinue doctor`. */
export function Access({ agent }: { agent: AgentView }): ReactNode {
  const query = useApi<AccessView>(`agents/${agent.id}/access`, { refreshOn: ['agents', 'server'] });

  return (
    <Loaded query={query}>
      {(access) => (
        <>
          <dl className="wrap-anywhere grid grid-cols-[auto_1fr] gap-x-4 gap-y-1.5 text-sm">
            {LINES.map(([label, field]) => (
              <Fragment key={field}>
                <dt className="whitespace-nowrap font-medium">{label}</dt>
                <dd className="text-muted">{access[field]}</dd>
              </Fragment>
            ))}
          </dl>
          {access.warnings.map((warning) => (
            <Notice key={warning} tone="warn">
              {warning}
            </Notice>
          ))}
        </>
      )}
    </Loaded>
  );
}
