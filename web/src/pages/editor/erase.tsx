import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { ErasureView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogActions } from '../../ui/dialog.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.tsx';
import type { LifeProps } from './life.tsx';

export function Erase({ agent, onErased, onClose }: LifeProps & { onErased(): void }): ReactNode {
  const navigate = useNavigate();
  const erasure = useApi<ErasureView>(`agents/${agent.id}/erasure`, { gcTime: 0 });
  /** A tick is for the losses that were on the screen, and not for any that are found later. */
  const [accepted, setAccepted] = useState<string[]>([]);

  const erase = useAction(
    async () => {
      await api.post(`agents/${agent.id}/erase`, { losses: accepted }).catch(async (error) => {
        await erasure.refetch();
        throw error;
      });
      onErased();
      toast(`${agent.name} is erased.`);
      await navigate({ to: '/', replace: true });
    },
    { isErrorShown: true },
  );

  return (
    <Dialog title={`Erase ${agent.name} for good?`} onClose={onClose}>
      <Loaded query={erasure}>
        {({ chats, losses }) => {
          const isAccepted = losses.every((loss) => accepted.includes(loss));
          return (
            <>
              <div className="flex flex-col gap-3 text-sm">
                <p>
                  This deletes its chats ({chats}) with their files, its memory, plans, webhooks and
                  workspaces, and the history of its book, for members too. It cannot be undone.
                </p>
                <p className="text-muted">
                  What it cost stays in the ledger. Your own files, other books and earlier backups are not
                  touched.
                </p>
                {losses.length > 0 && (
                  <Notice tone="warn" title="This work may exist nowhere else">
                    <ul className="my-1.5 list-disc pl-4">
                      {losses.map((loss) => (
                        <li key={loss}>{loss}</li>
                      ))}
                    </ul>
                    <label className="flex items-center gap-2.5 py-1 font-medium">
                      <input
                        type="checkbox"
                        className="size-4 accent-accent"
                        checked={isAccepted}
                        onChange={() => setAccepted(isAccepted ? [] : losses)}
                      />
                      Erase this work too
                    </label>
                  </Notice>
                )}
                {erase.error && <Notice tone="bad">{erase.error.message}</Notice>}
              </div>
              <DialogActions>
                <Button onClick={onClose}>Cancel</Button>
                <Button
                  variant="danger"
                  disabled={!isAccepted}
                  isBusy={erase.isPending}
                  onClick={() => erase.mutate()}
                >
                  Erase
                </Button>
              </DialogActions>
            </>
          );
        }}
      </Loaded>
    </Dialog>
  );
}
