import type { ReactNode } from 'react';
import { Field, Select } from './field.tsx';

/** Its value is named `agent`. With one agent there is nothing to choose, and nothing is shown. */
export function AgentField({ agents }: { agents: { id: string; name: string }[] }): ReactNode {
  if (agents.length <= 1) return <input type="hidden" name="agent" value={agents[0]?.id ?? ''} />;

  return (
    <Field label="Agent">
      <Select name="agent">
        {agents.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </Select>
    </Field>
  );
}
