import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { ApiError, api } from '../../api/client.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';
import { goOnward } from './onward.ts';

/** Some mail scanners run a page's scripts, so a link waits for a press. None of them can reach these hosts. */
const IS_LOCAL = ['localhost', '127.0.0.1', '[::1]'].includes(location.hostname);

async function redeem(token: string): Promise<void> {
  try {
    await api.post('session/link', { token });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    // Whoever opens their link a second time is most often signed in already.
    return api.get('me').then(goOnward, () => location.replace('/sign-in?expired=true'));
  }
  goOnward();
}

export function LinkSignIn({ token }: { token: string }): ReactNode {
  const { mutate, error, isPending, isSuccess } = useMutation({ mutationFn: redeem });

  useEffect(() => {
    if (IS_LOCAL) mutate(token);
  }, [mutate, token]);

  return (
    <div className="flex flex-col gap-4">
      <p className="text-center text-muted text-sm">This link signs you in on this device, and works once.</p>
      {error && <Notice tone="bad">{error.message}</Notice>}
      <Button variant="primary" autoFocus isBusy={isPending || isSuccess} onClick={() => mutate(token)}>
        Sign in
      </Button>
    </div>
  );
}
