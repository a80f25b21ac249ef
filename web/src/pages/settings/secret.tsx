import type { ReactNode } from 'react';
import { Button } from '../../ui/button.tsx';
import { CopyButton } from '../../ui/copy-button.tsx';
import { Dialog, DialogActions } from '../../ui/dialog.tsx';

interface SecretProps {
  title: string;
  description: string;
  secret: string;
  onClose(): void;
}

/** Shows a key or a link, this once. */
export function Secret({ secret, ...dialog }: SecretProps): ReactNode {
  return (
    <Dialog {...dialog}>
      <div className="flex items-center gap-2 rounded-lg border bg-sunken py-2 pr-2 pl-3">
        <code className="flex-1 select-all break-all text-xs/5">{secret}</code>
        <CopyButton text={secret} />
      </div>
      <DialogActions>
        <Button variant="primary" onClick={dialog.onClose}>
          Done
        </Button>
      </DialogActions>
    </Dialog>
  );
}
