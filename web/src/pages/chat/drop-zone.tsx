import { Upload } from 'lucide-react';
import { type DragEvent, type ReactNode, useState } from 'react';

export function DropZone({
  onFiles,
  children,
}: {
  onFiles(files: FileList): void;
  children: ReactNode;
}): ReactNode {
  const [isOver, setOver] = useState(false);

  function onDrag(event: DragEvent): void {
    if (!event.dataTransfer.types.includes('Files')) return;

    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') onFiles(event.dataTransfer.files);
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the attach button does the same by keyboard
    <div
      className="@container relative flex min-h-0 min-w-0 flex-1 flex-col"
      onDragOver={onDrag}
      onDrop={onDrag}
    >
      {children}
      {isOver && (
        // biome-ignore lint/a11y/noStaticElementInteractions: it lasts only for a drag
        <div
          className="absolute inset-2 grid place-items-center rounded-2xl border-2 border-accent border-dashed bg-canvas/90"
          onDragLeave={onDrag}
        >
          <p className="pointer-events-none flex items-center gap-2 font-medium text-accent">
            <Upload /> Drop to attach
          </p>
        </div>
      )}
    </div>
  );
}
