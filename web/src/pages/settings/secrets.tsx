import type { ReactNode } from 'react';
import { Button } from '../../ui/button.tsx';
import { CopyButton } from '../../ui/copy-button.tsx';
import { Dialog, DialogActions } from '../../ui/dialog.tsx';

interface SecretsProps {
  title: string;
  description: string;
  /** By what each is called. */
  secrets: Record<string, string>;
  onClose(): void;
}

/** Shows a key or a link, this once. */
export function Secrets({ secrets, ...dialog }: SecretsProps): ReactNode {
  return (
    <Dialog {...dialog} isSticky>
      <div className="divide-y rounded-lg border bg-sunken">
        {Object.entries(secrets).map(([name, secret]) => (
          <div key={name} className="flex items-center gap-2 py-2 pr-2 pl-3">
            <div className="flex-1 text-xs/5">
              <p className="text-muted">{name}</p>
              <code className="select-all break-all">{secret}</code>
            </div>
            <CopyButton text={secret} label={`Copy the ${name.toLowerCase()}`} />
          </div>
        ))}
      </div>
      <DialogActions>
        <Button variant="primary" onClick={dialog.onClose}>
          Done
        </Button>
      </DialogActions>
    </Dialog>
  );
}
