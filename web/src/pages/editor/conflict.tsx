import type { ReactNode } from 'react';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogActions } from '../../ui/dialog.tsx';
import { Changes } from './changes.tsx';

interface ConflictProps {
  /** `null` if the file is gone. */
  onDisk: string | null;
  mine: string;
  isBusy: boolean;
  onOverwrite(): void;
  onDiscard(): void;
  onClose(): void;
}

export function Conflict({
  onDisk,
  mine,
  isBusy,
  onOverwrite,
  onDiscard,
  onClose,
}: ConflictProps): ReactNode {
  const isGone = onDisk === null;

  return (
    <Dialog
      isWide
      title={isGone ? 'This file is gone' : 'This file changed on disk'}
      description={
        isGone
          ? 'It was moved or removed while you were editing. Nothing was saved.'
          : 'Nothing was saved. Lines with − are only on disk, and lines with + only in your text.'
      }
      onClose={onClose}
    >
      {!isGone && <Changes from={onDisk} to={mine} />}
      <DialogActions>
        {/* First, since it gets the focus, and a stray Enter must lose neither text. */}
        <Button variant="ghost" onClick={onClose}>
          Cancel
        </Button>
        <Button onClick={onDiscard}>Discard mine</Button>
        <Button variant="primary" isBusy={isBusy} onClick={onOverwrite}>
          {isGone ? 'Write it' : 'Overwrite'}
        </Button>
      </DialogActions>
    </Dialog>
  );
}
