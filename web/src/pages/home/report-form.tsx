import type { ReactNode } from 'react';
import type { AgentView, ChangedPlan } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { AgentField } from '../../ui/agent-field.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Input, Textarea } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { toast } from '../../ui/toast.tsx';

async function schedule(typed: Typed): Promise<ChangedPlan> {
  const body = { message: typed('message'), schedule: typed('schedule') };
  const plan = await api.post<ChangedPlan>(`agents/${typed('agent')}/plans`, body);
  if (typed('now')) await api.post(`plans/${plan.id}/run`);
  return plan;
}

export function ReportForm({ agents, onClose }: { agents: AgentView[]; onClose(): void }): ReactNode {
  const action = useAction(schedule, {
    isErrorShown: true,
    onSuccess({ description, warning }) {
      toast(`It reports ${description}. ${warning ?? 'You can change that under Plans.'}`);
      onClose();
    },
  });

  return (
    <Dialog title="Set up a report" onClose={onClose}>
      <Form action={action} verb="Schedule it" onCancel={onClose}>
        <AgentField agents={agents} />
        <Field label="What should it report?">
          <Textarea
            name="message"
            required
            rows={3}
            placeholder="Tell me what is new in Node.js, in five lines."
          />
        </Field>
        <Field label="When" hint="In your time zone. For example “every day at 18:00” or “every 4 hours”.">
          <Input name="schedule" required autoComplete="off" defaultValue="every weekday at 8:00" />
        </Field>
        <label className="flex pointer-coarse:min-h-11 items-center gap-2 text-sm">
          <input type="checkbox" name="now" defaultChecked className="size-4 accent-accent" />
          Send the first report now
        </label>
      </Form>
    </Dialog>
  );
}
