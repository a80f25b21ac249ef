import { Download, File, FileSpreadsheet, FileText } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import type { FileView } from '../../../../../src/api.ts';
import { apiUrl } from '../../../api/client.ts';
import { classes } from '../../../ui/classes.ts';
import { fileSize } from '../../../ui/figures.ts';
import { isPicture, kindOf } from './kind.ts';
import { Picture } from './picture.tsx';

const PreviewDialog = lazy(async () => ({ default: (await import('./preview.tsx')).PreviewDialog }));

/** The files of a message: pictures as they are, and the rest by name. */
export function Files({ files = [], isOwn }: { files: FileView[] | undefined; isOwn?: boolean }): ReactNode {
  const [shown, show] = useState<FileView>();
  if (files.length === 0) return null;

  return (
    <>
      <ul
        aria-label="Files"
        className={classes('flex max-w-full flex-wrap items-end gap-2', isOwn && 'justify-end')}
      >
        {files.map((file) => (
          <Item key={file.id} file={file} isOwn={isOwn} onOpen={() => show(file)} />
        ))}
      </ul>
      <Suspense>{shown && <PreviewDialog file={shown} onClose={() => show(undefined)} />}</Suspense>
    </>
  );
}

function Item({ file, isOwn, onOpen }: { file: FileView; isOwn?: boolean; onOpen(): void }): ReactNode {
  const [isBroken, setBroken] = useState(false);
  const kind = isBroken ? 'other' : kindOf(file);

  if (isPicture(file) && !isBroken) {
    return (
      <li className={classes('max-w-full', !isOwn && 'w-full')}>
        <button
          type="button"
          title={file.name}
          aria-label={`Preview ${file.name}`}
          className="block max-w-full overflow-hidden rounded-xl border"
          onClick={onOpen}
        >
          <Picture
            file={file}
            className={classes(
              'min-h-10 min-w-10 max-w-full',
              isOwn ? 'max-h-44' : 'max-h-80',
              kind === 'drawing' && 'h-80',
            )}
            onError={() => setBroken(true)}
          />
        </button>
      </li>
    );
  }

  const Icon = kind === 'table' ? FileSpreadsheet : kind === 'other' ? File : FileText;
  const label = (
    <>
      <Icon className="text-muted" />
      <span className="truncate">{file.name}</span>
    </>
  );
  const labelClass = 'flex h-full min-w-0 items-center gap-2 rounded-l-xl pr-1 pl-3';

  return (
    <li className="flex h-10 max-w-full items-center rounded-xl border bg-raised text-sm">
      {kind === 'other' ? (
        <span className={labelClass}>{label}</span>
      ) : (
        <button
          type="button"
          aria-label={`Preview ${file.name}`}
          className={`${labelClass} hover:underline`}
          onClick={onOpen}
        >
          {label}
        </button>
      )}
      <span className="shrink-0 pl-1 text-muted text-xs">{fileSize(file.size)}</span>
      <a
        href={apiUrl(`files/${file.id}`)}
        download
        aria-label={`Download ${file.name}`}
        title="Download"
        className="grid size-10 shrink-0 place-items-center rounded-r-xl text-muted hover:text-ink"
      >
        <Download />
      </a>
    </li>
  );
}
