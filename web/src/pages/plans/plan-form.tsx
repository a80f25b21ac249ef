import { type ChangeEvent, type ReactNode, useRef, useState } from 'react';
import type { AgentView, ChangedPlan, PlanView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { useMe } from '../../api/session.ts';
import { AgentField } from '../../ui/agent-field.tsx';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Input, Textarea } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { typeInto } from '../../ui/form-draft.ts';
import { toast } from '../../ui/toast.tsx';
import { ZoneInput } from '../../ui/zone-input.tsx';
import { LivePreview } from './preview.tsx';
import { fieldsOf, NO_TIMING, type Timing, timingOf } from './timing.ts';

const EXAMPLES = ['every weekday at 9:00', 'every Monday at 8:30', 'every 6 hours'];

interface PlanFormProps {
  /** The plan to edit. Without one, it makes a plan for one of `agents`. */
  plan?: PlanView;
  agents: AgentView[];
  onClose(): void;
}

export function PlanForm({ plan, agents, onClose }: PlanFormProps): ReactNode {
  const me = useMe();
  const [before] = useState(plan ? timingOf(plan) : NO_TIMING);
  const [timing, setTiming] = useState(before);
  const [agentId, setAgentId] = useState(plan?.agentId ?? agents[0]?.id);
  const repeats = timing.schedule.trim() !== '';

  const repeat = useRef<HTMLInputElement>(null);
  const bound = (name: keyof Timing): object => ({
    name,
    value: timing[name],
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => setTiming({ ...timing, [name]: target.value }),
  });

  const save = useAction(
    (typed: Typed) => {
      const body = { message: typed('message'), ...fieldsOf(timing, before) };
      return plan
        ? api.patch<ChangedPlan>(`plans/${plan.id}`, body)
        : api.post<ChangedPlan>(`agents/${typed('agent')}/plans`, body);
    },
    {
      isErrorShown: true,
      onSuccess({ warning }) {
        toast(`The plan is saved. ${warning ?? ''}`, warning ? 'bad' : 'good');
        onClose();
      },
    },
  );

  return (
    <Dialog isWide title={plan ? 'Edit the plan' : 'New plan'} onClose={onClose}>
      <Form action={save} verb="Save plan" about={plan?.id} onCancel={onClose}>
        <AgentField agents={agents} onChange={setAgentId} />
        <Field label="Message" hint="The agent is sent this at each wake-up.">
          <Textarea
            name="message"
            required
            rows={2}
            defaultValue={plan?.message}
            placeholder="Check the open pull requests, and report."
          />
        </Field>

        <div className="grid gap-4 md:grid-cols-[1fr_16rem]">
          <div className="grid min-w-0 content-start gap-4 sm:grid-cols-2">
            <Field
              label="Repeat"
              hint="In words, or as five cron fields. Leave it empty for a single wake-up."
              className="sm:col-span-2"
            >
              <Input ref={repeat} autoComplete="off" {...bound('schedule')} />
              <div className="flex flex-wrap gap-1.5">
                {EXAMPLES.map((schedule) => (
                  <Button
                    key={schedule}
                    size="sm"
                    className="font-normal text-xs"
                    onClick={() => repeat.current && typeInto(repeat.current, schedule)}
                  >
                    {schedule}
                  </Button>
                ))}
              </div>
            </Field>
            <Field label={repeats ? 'Not before' : 'Once, at'}>
              <Input type="datetime-local" required={!repeats} {...bound('startsAt')} />
            </Field>
            <Field label="Time zone">
              <ZoneInput placeholder={me.timeZone ?? undefined} {...bound('timeZone')} />
            </Field>
            {(repeats || timing.endsAt || timing.maxRunCount) && (
              <>
                <Field label="Not after">
                  <Input type="datetime-local" {...bound('endsAt')} />
                </Field>
                <Field label="Most runs">
                  <Input type="number" min={1} placeholder="No limit" {...bound('maxRunCount')} />
                </Field>
              </>
            )}
          </div>
          <LivePreview timing={timing} before={before} agentId={agentId} planId={plan?.id} />
        </div>
      </Form>
    </Dialog>
  );
}
