import type { ReactNode } from 'react';
import { Field, Input } from '../../ui/field.tsx';

/** Its value is named `password`. */
export function NewPassword({ isOptional }: { isOptional?: boolean }): ReactNode {
  return (
    <Field
      label={isOptional ? 'Password' : 'New password'}
      hint={`At least 8 characters.${isOptional ? ' Leave it empty to get a sign-in link for them instead.' : ''}`}
    >
      <Input
        name="password"
        type="password"
        autoComplete="new-password"
        minLength={8}
        required={!isOptional}
      />
    </Field>
  );
}
