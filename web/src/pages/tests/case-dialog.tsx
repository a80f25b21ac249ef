import type { ReactNode } from 'react';
import type { CaseDraft } from '../../../../src/api.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, Input, Select, Textarea } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';
import { judgeOf, promptOf, saveCase } from './make-test.ts';

const CHOICE = 'flex items-center gap-2 text-sm';

interface CaseDialogProps {
  turnId: string;
  /** Why someone marked the reply as bad, if anyone did. */
  note?: string;
  onClose(): void;
}

export function CaseDialog(props: CaseDialogProps): ReactNode {
  const query = useApi<CaseDraft>(`turns/${props.turnId}/case`);
  return (
    <Dialog
      title="Save as a test"
      description="The case is added to the file beside the agent's book."
      onClose={props.onClose}
    >
      <Loaded query={query}>{(draft) => <CaseForm {...props} draft={draft} />}</Loaded>
    </Dialog>
  );
}

function caseOf({ messages, isWakeUp, calls }: CaseDraft, typed: Typed): object {
  const listOf = (items: string[]): string[] | undefined => {
    const filled = items.map((item) => item.trim()).filter(Boolean);
    return filled.length > 0 ? filled : undefined;
  };

  return {
    name: typed('name').trim(),
    ...promptOf(
      isWakeUp,
      messages.map((_, at) => typed(`message ${at}`)),
    ),
    expect: {
      contains: listOf(typed('contains').split('\n')),
      lacks: listOf(typed('lacks').split('\n')),
      calls: listOf(calls.map((_, at) => typed(`call ${at}`))),
      quiet: typed('quiet') ? typed('quiet') === 'true' : undefined,
      judge: typed('judge').trim() || undefined,
    },
    mayShare: typed('mayShare') !== '',
  };
}

function CaseForm({ turnId, note, draft, onClose }: CaseDialogProps & { draft: CaseDraft }): ReactNode {
  const { name, messages, isWakeUp, isQuiet, calls, privateTo } = draft;
  const save = useAction((typed: Typed) => saveCase(turnId, caseOf(draft, typed)), {
    isErrorShown: true,
    onSuccess: onClose,
  });
  // What a good reply did is a start for what to expect. What a bad one did is not.
  const wasGood = note === undefined;

  return (
    <Form action={save} verb="Save test" about={turnId} onCancel={onClose}>
      {privateTo && (
        <Notice tone="warn">
          This exchange is private to {privateTo}, and whoever has the project's files can read a test. Reword
          it to leave out what is private.
        </Notice>
      )}
      <Field label="Name">
        <Input name="name" required maxLength={200} defaultValue={name} />
      </Field>
      {[...messages.entries()].map(([at, text]) => (
        <Field
          key={at}
          label={isWakeUp ? 'Wake-up' : messages.length > 1 ? `Message ${at + 1}` : 'Message'}
          hint={at === 0 && messages.length > 1 && 'Empty a message to leave it out.'}
        >
          <Textarea name={`message ${at}`} rows={2} defaultValue={text} />
        </Field>
      ))}
      <Field
        label="What makes a good reply"
        hint="A model judges this. Leave it empty if the fields below say enough."
      >
        <Textarea name="judge" rows={2} defaultValue={wasGood ? '' : judgeOf(draft, note)} />
      </Field>
      <div className="grid grid-cols-2 gap-3">
        <Field label="It must say" hint="One text on each line.">
          <Textarea name="contains" rows={2} />
        </Field>
        <Field label="It must not say">
          <Textarea name="lacks" rows={2} />
        </Field>
      </div>
      {isWakeUp && (
        <Field label="It must">
          <Select name="quiet" defaultValue={wasGood ? String(isQuiet) : ''}>
            <option value="">Report or stay quiet</option>
            <option value="false">Report something</option>
            <option value="true">Stay quiet</option>
          </Select>
        </Field>
      )}
      {calls.map((tool, at) => (
        <label key={tool} className={CHOICE}>
          <input
            type="checkbox"
            name={`call ${at}`}
            value={tool}
            defaultChecked={wasGood}
            className="size-4 accent-accent"
          />
          It must call {tool}
        </label>
      ))}
      {privateTo && (
        <label className={CHOICE}>
          <input type="checkbox" name="mayShare" required className="size-4 accent-accent" />
          Nothing private is left in this case
        </label>
      )}
    </Form>
  );
}
