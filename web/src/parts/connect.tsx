import { Link } from '@tanstack/react-router';
import { PlugZap } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import type { ProviderView } from '../../../src/api.ts';
import { api } from '../api/client.ts';
import { useAction, usePages } from '../api/queries.ts';
import { buttonClass } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Input, Select } from '../ui/field.tsx';
import { Form, type Typed } from '../ui/form.tsx';
import { Card } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';

const COMMANDS = [
  ['Be guided', 'retinue connect'],
  ['Or use Claude Code', 'npm install -g @anthropic-ai/claude-code && claude auth login'],
  ['Or use Codex', 'npm install -g @openai/codex && codex login'],
  ['Or try the demo', 'retinue start --demo --port 4441'],
] as const;

const LABELS: Partial<Record<string, string>> = { KEY: 'API key', URL: 'Address', MODEL: 'Model' };

/** What an admin is shown while nothing can answer. */
export function Connect({ checkAgain }: { checkAgain: ReactNode }): ReactNode {
  return (
    <Card className="@container flex flex-col gap-4 p-4">
      <div className="flex gap-2.5">
        <PlugZap className="mt-[3px] text-warn" />
        <div>
          <h2 className="font-medium">Connect a model</h2>
          <p className="text-muted text-sm">
            Nothing can answer yet. Messages wait, and are answered as soon as something can.
          </p>
        </div>
      </div>
      <KeyForm />

      <details className="border-t pt-3 text-sm">
        <summary className="font-medium pointer-coarse:py-3">Use a subscription, or try the demo</summary>
        <dl className="mt-3 grid @xl:grid-cols-[auto_1fr] items-center gap-x-4 gap-y-1.5">
          {COMMANDS.map(([way, command]) => (
            <Fragment key={command}>
              <dt>{way}</dt>
              <dd className="flex items-center justify-between gap-2 rounded-lg border bg-sunken pr-0.5 pl-3">
                <code className="wrap-anywhere py-1.5 text-xs">{command}</code>
                <CopyButton text={command} />
              </dd>
            </Fragment>
          ))}
        </dl>
        <p className="my-3 text-muted text-xs">
          Run these in the project’s folder; in a clone, put “npx” before “retinue”. The demo is scripted, and
          needs no model.
        </p>
        <div className="flex gap-2">
          {checkAgain}
          <Link
            to="/settings"
            search={{ tab: 'doctor' }}
            className={buttonClass({ variant: 'ghost', size: 'sm' })}
          >
            See what was found
          </Link>
        </div>
      </details>
    </Card>
  );
}

export function KeyDialog({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Dialog title="Enter a new key" onClose={onClose}>
      <KeyForm onClose={onClose} />
    </Dialog>
  );
}

function KeyForm({ onClose }: { onClose?(): void }): ReactNode {
  const providers = usePages<ProviderView>('providers');
  const [chosen, setChosen] = useState<string>();
  const { label, fields = [] } =
    providers.data?.find((it) => it.label === chosen) ?? providers.data?.[0] ?? {};

  const connect = useAction(
    (typed: Typed) =>
      api.post('providers', {
        label,
        values: Object.fromEntries(fields.map(({ name }) => [name, typed(name)])),
      }),
    {
      isErrorShown: true,
      onSuccess() {
        toast('Connected. Whatever waited is being answered.');
        onClose?.();
      },
    },
  );

  return (
    <Loaded query={providers}>
      {(items) => (
        <Form action={connect} verb="Connect" onCancel={onClose}>
          <div className="grid @xl:grid-cols-2 gap-4">
            <Field label="What you have">
              <Select value={label} onChange={({ target }) => setChosen(target.value)}>
                {items.map((provider) => (
                  <option key={provider.label}>{provider.label}</option>
                ))}
              </Select>
            </Field>
            {fields.map((field) => (
              <Setting key={`${label} ${field.name}`} {...field} />
            ))}
          </div>
        </Form>
      )}
    </Loaded>
  );
}

function Setting({ name, isOptional, suggestion }: ProviderView['fields'][number]): ReactNode {
  const kind = name.split('_').at(-1) ?? '';
  const isSecret = kind === 'KEY';

  return (
    <Field
      label={`${LABELS[kind] ?? name}${isOptional ? ' (optional)' : ''}`}
      hint={isSecret && 'It is checked with the provider, and kept in .env on the server.'}
    >
      <Input
        name={name}
        type={isSecret ? 'password' : 'text'}
        required={!isOptional}
        defaultValue={suggestion ?? ''}
        autoComplete={isSecret ? 'new-password' : 'off'}
        autoCapitalize="none"
        spellCheck={false}
      />
    </Field>
  );
}
