import type { ReactNode } from 'react';
import { Field, Select } from './field.tsx';

interface AgentFieldProps {
  agents: { id: string; name: string }[];
  onChange?(id: string): void;
}

/** Its value is named `agent`. With one agent there is nothing to choose, and nothing is shown. */
export function AgentField({ agents, onChange }: AgentFieldProps): ReactNode {
  if (agents.length <= 1) return <input type="hidden" name="agent" value={agents[0]?.id ?? ''} />;

  return (
    <Field label="Agent">
      <Select name="agent" onChange={({ target }) => onChange?.(target.value)}>
        {agents.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </Select>
    </Field>
  );
}
