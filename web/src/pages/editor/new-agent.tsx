import { useNavigate } from '@tanstack/react-router';
import { BookOpen, Bot, type LucideIcon, Moon, ScanSearch, Sunrise } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BookView, TemplateView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Field, Input } from '../../ui/field.tsx';
import { Form, type Typed } from '../../ui/form.tsx';
import { Page } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { RemovedAgents } from './removed.tsx';

const ICONS: Record<string, LucideIcon> = {
  briefing: Sunrise,
  handbook: BookOpen,
  'night-fixer': Moon,
  reviewer: ScanSearch,
};

export function NewAgentPage(): ReactNode {
  const navigate = useNavigate();
  const templates = usePages<TemplateView>('books/templates');
  const create = useAction(
    (typed: Typed) => api.post<BookView>('books', { name: typed('name'), template: typed('template') }),
    {
      isErrorShown: true,
      onSuccess: ({ agent, path }) =>
        navigate(
          agent
            ? { to: '/agents/$agent/book', params: { agent: agent.slug } }
            : { to: '/book', search: { path } },
        ),
    },
  );

  return (
    <Page
      title="New agent"
      description="An agent is one text file in agents/. Start from a template, then make it yours."
    >
      <Loaded query={templates}>
        {(items) => (
          <Form action={create} verb="Create agent">
            <Field label="Name" className="max-w-sm">
              <Input
                name="name"
                required
                autoFocus
                autoComplete="off"
                maxLength={200}
                placeholder="Release Manager"
              />
            </Field>
            <fieldset className="mt-2 grid gap-3 sm:grid-cols-2">
              <legend className="mb-1.5 font-medium text-sm">Template</legend>
              {items.map((template, index) => (
                <Choice key={template.id} template={template} isDefault={index === 0} />
              ))}
            </fieldset>
          </Form>
        )}
      </Loaded>
      <RemovedAgents />
    </Page>
  );
}

function Choice({
  template: { id, name, summary },
  isDefault,
}: {
  template: TemplateView;
  isDefault: boolean;
}): ReactNode {
  const Icon = ICONS[id] ?? Bot;

  return (
    <label className="flex cursor-pointer items-start gap-3 rounded-xl border bg-raised p-4 shadow-card hover:border-line-strong has-checked:border-accent">
      <span className="grid size-9 shrink-0 place-items-center rounded-lg bg-accent-soft text-accent">
        <Icon />
      </span>
      <span className="flex-1">
        <span className="block font-medium">{name}</span>
        <span className="text-muted text-sm">{summary}</span>
      </span>
      <input
        type="radio"
        name="template"
        value={id}
        defaultChecked={isDefault}
        className="mt-1 accent-accent"
      />
    </label>
  );
}
