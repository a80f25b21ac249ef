import type { ReactNode } from 'react';
import { Field, Textarea } from '../../ui/field.tsx';

export type Expressions = Record<'when' | 'select' | 'subject', string>;

/** The expressions as typed, which the settings and each delivery's trial share. */
export interface Draft {
  expressions: Expressions;
  onChange(expressions: Expressions): void;
}

const FIELDS = [
  ['when', 'When', 'Other deliveries are dropped, at no cost.', "body.status == 'firing'"],
  ['select', 'Select', 'The agent gets this in place of the body.', 'body.{title: title, url: url}'],
  ['subject', 'Subject', 'Each value gets a chat of its own.', 'body.host'],
] as const;

export function ExpressionFields({ expressions, onChange }: Draft): ReactNode {
  return FIELDS.map(([name, label, hint, example]) => (
    <Field key={name} label={label} hint={hint}>
      <Textarea
        rows={1}
        spellCheck={false}
        autoCapitalize="off"
        maxLength={4000}
        placeholder={example}
        className="field-sizing-content max-h-48 font-mono text-sm"
        value={expressions[name]}
        onChange={({ target }) => onChange({ ...expressions, [name]: target.value })}
      />
    </Field>
  ));
}
