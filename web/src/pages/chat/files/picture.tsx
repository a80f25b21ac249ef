import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { FileView } from '../../../../../src/api.ts';
import { apiUrl, readBytes } from '../../../api/client.ts';
import { kindOf } from './kind.ts';

interface PictureProps {
  file: FileView;
  className: string;
  onError?(): void;
}

/** The server sends an SVG as bare bytes. As a `data:` URL it has no origin, even if it is opened in a tab. */
export function Picture({ file, className, onError }: PictureProps): ReactNode {
  const path = `files/${file.id}`;
  const isDrawing = kindOf(file) === 'drawing';
  const drawing = useQuery({
    queryKey: [path, 'drawing'],
    queryFn: async () => dataUrlOf(new Blob([await readBytes(path)], { type: 'image/svg+xml' })),
    enabled: isDrawing,
    staleTime: Infinity,
  });

  if (isDrawing && !drawing.data) return <span className="block p-2 text-muted text-sm">{file.name}</span>;
  return (
    <img
      src={drawing.data ?? apiUrl(path)}
      alt={file.name}
      loading="lazy"
      className={`bg-[white] object-contain ${className}`}
      onError={onError}
    />
  );
}

function dataUrlOf(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
