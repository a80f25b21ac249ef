import type { ReactNode } from 'react';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Diff } from '../../ui/diff.tsx';
import type { Choice, Merge } from './merge.ts';

interface ConflictProps {
  overlaps: Merge['overlaps'];
  onChoose(choice: Choice): void;
  onClose(): void;
}

export function Conflict({ overlaps, onChoose, onClose }: ConflictProps): ReactNode {
  const lines = overlaps.flatMap(({ theirs, mine }, at) => [
    `@ place ${at + 1} of ${overlaps.length}`,
    ...theirs.map((line) => `-${line}`),
    ...mine.map((line) => `+${line}`),
  ]);

  return (
    <Dialog
      isWide
      title="The same lines were changed on disk"
      description="Lines with − are on disk, and lines with + are yours. Your choice goes into the editor, with all other changes of both sides. What a save replaces stays in the history."
      onClose={onClose}
    >
      <Diff text={lines.join('\n')} />
      <div className="mt-5 flex flex-wrap justify-end gap-2">
        {/* First, since it gets the focus, and a stray Enter must lose neither text. */}
        <Button variant="ghost" onClick={onClose}>
          Cancel
        </Button>
        <Button onClick={() => onChoose('theirs')}>Drop mine</Button>
        <Button onClick={() => onChoose('mine')}>Keep mine</Button>
        <Button variant="primary" onClick={() => onChoose('both')}>
          Keep both
        </Button>
      </div>
    </Dialog>
  );
}
