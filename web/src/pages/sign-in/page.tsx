import { useMutation } from '@tanstack/react-query';
import { useSearch } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { useEffect } from 'react';
import { api } from '../../api/client.ts';
import { Logo } from '../../shell/logo.tsx';
import { Button } from '../../ui/button.tsx';
import { Field, Input } from '../../ui/field.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Card } from '../../ui/page.tsx';
import { LinkSignIn } from './link.tsx';
import { goOnward, rememberOnward } from './onward.ts';

export function SignInPage(): ReactNode {
  const { expired, token, onward } = useSearch({ strict: false });
  useEffect(() => rememberOnward(onward), [onward]);

  return (
    <main className="grid min-h-dvh place-items-center bg-sunken p-5">
      <title>Sign in · Retinue</title>
      <div className="flex w-full max-w-sm flex-col items-center pb-[8dvh]">
        <Logo className="size-11" />
        <h1 className="mt-4 mb-6 font-semibold text-xl tracking-tight">Sign in to Retinue</h1>

        <Card className="w-full p-6">
          {token ? <LinkSignIn token={token} /> : <PasswordSignIn isLinkExpired={!!expired} />}
        </Card>

        {!token && (
          <p className="mt-5 text-balance text-center text-muted text-sm">
            No password? Ask an admin for a link. If the server is yours, run{' '}
            <code className="whitespace-nowrap rounded bg-selected px-1 py-0.5 text-ink text-xs">
              retinue link
            </code>{' '}
            in the project’s folder.
          </p>
        )}
      </div>
    </main>
  );
}

function PasswordSignIn({ isLinkExpired }: { isLinkExpired: boolean }): ReactNode {
  const signIn = useMutation({
    mutationFn: (form: FormData) => api.post('session', Object.fromEntries(form)),
    onSuccess: goOnward,
  });

  return (
    <form
      className="flex flex-col gap-4"
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate(new FormData(event.currentTarget));
      }}
    >
      {isLinkExpired && signIn.isIdle && (
        <Notice tone="warn">That link was already used, or has expired.</Notice>
      )}
      {signIn.error && <Notice tone="bad">{signIn.error.message}</Notice>}
      <Field label="Name">
        <Input name="name" autoComplete="username" autoCapitalize="none" required autoFocus />
      </Field>
      <Field label="Password">
        <Input name="password" type="password" autoComplete="current-password" required />
      </Field>
      <Button type="submit" variant="primary" className="mt-1" isBusy={signIn.isPending || signIn.isSuccess}>
        Sign in
      </Button>
    </form>
  );
}
